#pragma once

#include <vector>

#include "measure/slice.hpp"
#include "stats/sampling_error.hpp"

namespace tbench {

/// The mean cost of an iteration on an undisturbed machine. The kernel's own slow calls count in full.
struct QuietMean {
  double seconds = 0;
  /// Those that it is the mean of.
  double iterations = 0;
  /// The least disturbed slices, but for stalls: slices that took longer than any shared core makes them.
  std::vector<Slice> ordinary;
  /// Those of them whose clock and surroundings it stands for.
  std::vector<Slice> calmest;
  /// How the slices scatter about it, in their order. What they share with the passes over memory is left out.
  std::vector<Deviation> deviations;
};

/// The stretch must have kept something.
QuietMean quiet_mean(const TimedStretch& stretch, const QuietLevel& level);

}  // namespace tbench
