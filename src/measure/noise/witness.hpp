#pragma once

#include <optional>
#include <vector>

namespace tbench {

/// What fixed loops say of the cores that a case runs on; of the worst core, where there are several.
struct Probe {
  /// The time of a loop that fills the core over that of one that leaves it nearly idle. It follows neither the clock
  /// nor the kernel under test, and rises when the core's other hardware thread is busy. 0 where it says nothing.
  double ratio = 0;
  double clock = 0;  ///< GHz
  /// The same ratio for a loop of dense multiply-adds, which a core can hold back while the rest of it runs freely.
  /// Some also do that after a few milliseconds without any, so it is 0 but for a kernel that is dense itself.
  double multiply_adds = 0;
};

/// Everything that the timing loop knows of the machine, apart from the times of the case itself.
class Witness {
 public:
  virtual ~Witness() = default;

  /// Wall time in seconds.
  virtual double now() = 0;
  /// Without `multiply_adds`.
  virtual Probe probe() = 0;
  virtual double probe_multiply_adds() = 0;
  /// The ratios of `count` probes in a row on one thread's core, while the other threads sleep. They take turns.
  virtual std::vector<double> probe_alone(int count) = 0;
  /// Seconds since the last call for which a thread wanted its CPU and did not have it; of the worst thread.
  virtual double lost_time() = 0;
  /// How many threads can each lose that much, one after the other.
  virtual int threads() const { return 1; }
  /// The seconds that it takes to touch each cache line of the case's memory; absent if there is too little of it.
  virtual std::optional<double> pass_over_memory() = 0;
  /// Goes to another CPU, if there is one to spare. Several threads give a hypervisor the chance to move them.
  /// False if the threads surely stayed where they were.
  virtual bool move() = 0;
};

}  // namespace tbench
