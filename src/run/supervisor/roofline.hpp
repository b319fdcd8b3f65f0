#pragma once

#include <optional>

#include "base/params.hpp"
#include "results/result.hpp"

namespace tbench {

/// The value for `Result::roofline` of a judged case; absent where the machine's peaks say nothing of it.
std::optional<double> roofline_share(const Result& result, const Params& machine);

}  // namespace tbench
