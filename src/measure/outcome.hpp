#pragma once

// From slices to what a result keeps.

#include <span>
#include <vector>

#include "measure/slice.hpp"
#include "measure/timing_options.hpp"
#include "stats/measurement.hpp"

namespace tbench {

/// What a stretch comes to.
struct Outcome {
  double value = 0;       ///< microseconds an iteration
  double iterations = 0;  ///< those that it is the mean of
  Evidence evidence;
};

/// The stretch must have kept something. `level` is null where nothing was watched, and then the method is `plain`.
Outcome outcome_of(const TimedStretch& stretch, Method method, const QuietLevel* level);
/// Of several stretches as one.
Outcome mean_outcome(std::span<const Outcome> outcomes);

/// Whether the value stands on disturbed slices.
bool is_disturbed(const Evidence& evidence);

/// Under `quiet`: the standard error of the value of one of `repeats` equal parts of the stretches, as a share of it.
double sampling_error_of(std::span<const TimedStretch> stretches, const QuietLevel& level, int64_t repeats);
std::optional<MemoryResponse> memory_response_of(std::span<const TimedStretch> stretches, const QuietLevel& level);

/// Each of `repeats` has one of `outcomes`. `spare` was timed too, and counts as set aside.
Measurement measurement_of(std::span<const TimedStretch> repeats, std::span<const Outcome> outcomes,
                           std::span<const Slice> spare, Method method, const QuietLevel* level);

/// The share of the slices' time in which the case had no CPU.
double share_lost(std::span<const Slice> timed);

}  // namespace tbench
