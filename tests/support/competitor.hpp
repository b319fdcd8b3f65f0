#pragma once

#include <sched.h>

#include <latch>
#include <optional>
#include <thread>

namespace tbench::test {

/// Keeps one of this process's CPUs busy for as long as it lives.
class Competitor {
 public:
  Competitor() { is_pinned_.wait(); }

  int cpu() const { return cpu_; }
  /// Another that this process may use.
  std::optional<int> free_cpu() const {
    cpu_set_t usable;
    sched_getaffinity(0, sizeof usable, &usable);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (cpu != cpu_ && CPU_ISSET(cpu, &usable)) return cpu;
    }
    return std::nullopt;
  }

 private:
  void compete(const std::stop_token& stop) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu_, &only);
    sched_setaffinity(0, sizeof only, &only);
    is_pinned_.count_down();
    while (!stop.stop_requested()) continue;
  }

  int cpu_ = sched_getcpu();
  std::latch is_pinned_{1};
  std::jthread thread_{[this](const std::stop_token& stop) { compete(stop); }};
};

}  // namespace tbench::test
