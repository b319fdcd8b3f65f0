#include "measure/measure.hpp"

#include <algorithm>

#include "stats/summary.hpp"

namespace tbench {

Timing measure(Runnable& runnable, const Schedule& schedule, const Team& /*team*/) {
  Timing timing;
  int64_t batch = 1;
  for (double seconds = 0; (seconds = runnable.run(batch)) < 1e-3 && batch < 1 << 24;) batch *= 2;
  for (int64_t repeat = 0; repeat < schedule.repeats; ++repeat) {
    runnable.begin_repeat();
    double seconds = 0;
    int64_t done = 0;
    while (schedule.iterations ? done < *schedule.iterations : seconds < schedule.time) {
      const int64_t count = std::min(batch, schedule.iterations.value_or(done + batch) - done);
      seconds += runnable.run(count);
      done += count;
    }
    if (repeat == 0) timing.measurement.iterations = done;
    timing.measurement.values.push_back(seconds / static_cast<double>(done) * 1e6);
  }
  timing.measurement.method = "plain";
  timing.measurement.plain_average = mean(timing.measurement.values);
  timing.measurement.set_aside = 0;
  return timing;
}

}  // namespace tbench
