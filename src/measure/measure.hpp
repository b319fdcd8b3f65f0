#pragma once

#include <string>
#include <vector>

#include "measure/runnable.hpp"
#include "measure/schedule.hpp"
#include "measure/team.hpp"
#include "stats/measurement.hpp"

namespace tbench {

struct Timing {
  Measurement measurement;  ///< in microseconds an iteration
  std::vector<std::string> warnings;
};

/// Warms up, then takes the repeats. `team` is what `start_team` gave; its own warnings are not repeated.
Timing measure(Runnable& runnable, const Schedule& schedule, const Team& team);

/// The microseconds of each segment of a Runnable on the host that is warm already, each from its own quiet runs.
std::vector<double> measure_segments(Runnable& runnable, Schedule schedule, const Team& team);

}  // namespace tbench
