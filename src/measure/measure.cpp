#include "measure/measure.hpp"

#include "measure/host_session.hpp"

namespace tbench {

Timing measure(Runnable& runnable, const Schedule& schedule, const Team& team) {
  return HostSession(runnable, schedule, team).take_repeats();
}

std::vector<double> measure_segments(Runnable& runnable, Schedule schedule, const Team& team) {
  schedule.method = Method::quiet;
  schedule.warmup = 1;  // which tells the pace
  return HostSession(runnable, schedule, team).take_profile();
}

}  // namespace tbench
