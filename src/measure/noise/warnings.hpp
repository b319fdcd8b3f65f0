#pragma once

// What a Timing says of the machine. Each adds its warning only where there is cause.

#include <optional>

#include "measure/measure.hpp"

namespace tbench {

/// `lost` is the share of all that was timed.
void warn_of_shared_cpu(Timing& timing, double lost);
/// `patience` is the seconds for which the case could wait.
void warn_of_disturbed_values(Timing& timing, double patience);
/// Repeats that all ran below the `usual` GHz agree with one another, so no gate on their spread would tell.
void warn_of_low_clock(Timing& timing, std::optional<double> usual);

}  // namespace tbench
