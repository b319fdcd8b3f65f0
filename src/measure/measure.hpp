#pragma once

#include <string>
#include <vector>

#include "machine/team.hpp"
#include "measure/runnable.hpp"
#include "measure/timing_options.hpp"
#include "stats/measurement.hpp"

namespace tbench {

struct Timing {
  Measurement measurement;  ///< in microseconds an iteration
  std::vector<std::string> warnings;
};

/// Warms up, then takes the repeats. `team` is what `start_team` gave; its own warnings are not repeated.
Timing measure(Runnable& runnable, const TimingOptions& options, const Team& team);

/// The microseconds of each segment of a Runnable on the host that is warm already, each from its own quiet runs.
std::vector<double> measure_segments(Runnable& runnable, TimingOptions options, const Team& team);

}  // namespace tbench
