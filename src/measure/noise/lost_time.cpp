#include "measure/noise/lost_time.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <ctime>

#include "machine/queue_time.hpp"

namespace tbench {
namespace {

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

/// Some sandboxes count CPU time in ticks, and a short slice would then seem to have had no CPU at all.
bool cpu_clock_is_fine() {
  double before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  int advances = 0;
  for (int i = 0; i < 8; ++i) {
    const double after = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    advances += after > before ? 1 : 0;
    before = after;
  }
  return advances > 4;
}

const Descriptor& own_statistics() {
  thread_local const Descriptor statistics = scheduler_statistics_of_this_thread();
  return statistics;
}

struct Account {
  double queued = seconds_queued(own_statistics());
  long sleeps = count_sleeps();
  double running = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  double wall = seconds_on(CLOCK_MONOTONIC_RAW);

  static long count_sleeps() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
  }
};

}  // namespace

double time_lost_by_this_thread() {
  static const bool can_subtract = cpu_clock_is_fine();
  thread_local Account last;
  const Account now;
  // Only the difference of the clocks sees what a hypervisor took, but it cannot tell that from sleep.
  const double lost = can_subtract && now.sleeps == last.sleeps ? (now.wall - last.wall) - (now.running - last.running)
                                                                : now.queued - last.queued;
  last = now;
  return std::max(lost, 0.0);
}

}  // namespace tbench
