#pragma once

// The key `limit`: bounds on the average, on percentiles of the latency, and on shares of the roofline, of one
// thread's speed and of the other ranks'.

#include <optional>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace tbench {

/// For a summarised result: names a bound for which it has no figure.
std::optional<std::string> why_limit_cannot_apply(const Result& result);

/// For a result that has every figure, and a status.
void gate_limit(Result& result);

/// For a result that was measured, whatever other gates it missed.
bool is_within_limit(Result result);

/// Each rank's own value as a multiple of the median of the others'. None with one rank.
std::vector<double> ranks_against_others(const Result& result);

/// `scaling` needs another case of the run: the latest for which `is_one_thread_of` holds, if there is one.
bool has_scaling_limit(const Result& result);
bool is_one_thread_of(const Result& other, const Result& result);
void gate_scaling(Result& result, const std::optional<Result>& one_thread, int64_t machine_cores);

}  // namespace tbench
