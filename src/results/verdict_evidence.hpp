#pragma once

// Whether the witnesses explain a missed gate. An excuse names the evidence and a remedy, and turns `fail` into
// `noisy`.

#include <optional>
#include <string>

#include "results/result.hpp"
#include "stats/latency.hpp"

namespace tbench {

/// For a result whose `max_error` is over its `threshold`.
std::optional<std::string> excuse_for_spread(const Result& result);

/// For a result whose average is `factor` times slower than it should be.
std::optional<std::string> excuse_for_slowness(const Result& result, double factor);

/// For a result whose percentile is over `bound` microseconds.
std::optional<std::string> excuse_for_latency(const Result& result, const Percentile& percentile, double bound);

}  // namespace tbench
