#pragma once

// From slices to what a result keeps.

#include <span>
#include <vector>

#include "measure/schedule.hpp"
#include "measure/slice.hpp"
#include "stats/measurement.hpp"

namespace tbench {

/// Microseconds an iteration: under `quiet` the tenth percentile of the slices, under `plain` their mean.
double value_of(std::span<const Slice> kept, Method method);

/// Without `crowding` and `unseen`, which depend on more than what was kept.
Evidence evidence_of(std::span<const Slice> kept, const QuietLevel& level);

/// Stretches that kept nothing are no repeats, and count as set aside. Without a `level` there is no evidence.
Measurement measurement_of(std::span<const Stretch> stretches, Method method, const QuietLevel* level);

/// The share of all that was timed in which the case had no CPU.
double share_lost(std::span<const Stretch> stretches);

}  // namespace tbench
