#pragma once

#include <optional>

#include "base/params.hpp"
#include "results/result.hpp"

namespace tbench {

/// The time for one iteration that the machine's peaks allow; absent where they say nothing of the case.
std::optional<double> least_seconds(const Result& result, const Params& machine);

/// The value for `Result::roofline` of a judged case; absent where the machine's peaks say nothing of it.
std::optional<double> roofline_share(const Result& result, const Params& machine);

}  // namespace tbench
