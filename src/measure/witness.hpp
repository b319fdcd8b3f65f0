#pragma once

#include <optional>
#include <vector>

namespace tbench {

/// What two fixed loops say of the cores that a case runs on; of the worst core, where there are several.
struct Probe {
  /// The time of a loop that fills the core over that of one that leaves it nearly idle. It follows neither the clock
  /// nor the kernel under test, and rises when the core's other hardware thread is busy. 0 where it says nothing.
  double ratio = 0;
  double clock = 0;  ///< GHz
};

/// Everything that the timing loop knows of the machine, apart from the times of the case itself.
class Witness {
 public:
  virtual ~Witness() = default;

  /// Wall time in seconds.
  virtual double now() = 0;
  virtual Probe probe() = 0;
  /// The ratios of `count` probes in a row on one thread's core, while the other threads sleep. They take turns.
  virtual std::vector<double> probe_alone(int count) = 0;
  /// Seconds since the last call for which a thread wanted its CPU and did not have it; of the worst thread.
  virtual double lost_time() = 0;
  /// The seconds that it takes to touch each cache line of the case's memory; absent if there is too little of it.
  virtual std::optional<double> pass_over_memory() = 0;
  /// Goes to another CPU, if there is one to spare. Several threads give a hypervisor the chance to move them.
  virtual void move() = 0;
};

}  // namespace tbench
