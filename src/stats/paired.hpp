#pragma once

#include <span>

#include "stats/measurement.hpp"

namespace tbench {

/// What one side of a race measured in one round.
struct Turn {
  double value = 0;
  double weight = 1;  ///< its part in that side's average
};

/// The interval about `ratio`, which is that of the two sides' averages, from the turns that they took in pairs. It is
/// Student's at 99%, and one pair has none. `bias` widens it for what every pair has in common, as a share of the
/// ratio.
Speedup paired_speedup(double ratio, std::span<const Turn> control, std::span<const Turn> variant, double bias);

/// Of one or more races between the same two sides, each in processes of its own. A narrow interval counts for more,
/// and the result widens where the races differ by more than their intervals foretold.
Speedup pooled_speedup(std::span<const Speedup> races);

}  // namespace tbench
