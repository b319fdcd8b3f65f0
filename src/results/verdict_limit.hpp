#pragma once

// The key `limit`: bounds on the average, on percentiles of the latency and on the share of the roofline.

#include <optional>
#include <string>

#include "results/result.hpp"

namespace tbench {

/// For a summarised result: names a bound for which it has no figure.
std::optional<std::string> why_limit_cannot_apply(const Result& result);

/// For a result that has every figure, and a status.
void gate_limit(Result& result);

/// For a result that was measured, whatever other gates it missed.
bool is_within_limit(Result result);

}  // namespace tbench
