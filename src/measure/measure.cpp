#include "measure/measure.hpp"

#include "measure/host_session.hpp"

namespace tbench {

Timing measure(Runnable& runnable, const TimingOptions& options, const Team& team) {
  return HostSession(runnable, options, team).take_repeats();
}

std::vector<double> measure_segments(Runnable& runnable, TimingOptions options, const Team& team) {
  options.method = Method::quiet;
  options.warmup = 1;  // which tells the pace
  return HostSession(runnable, options, team).take_profile();
}

}  // namespace tbench
