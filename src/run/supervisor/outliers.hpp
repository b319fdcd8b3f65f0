#pragma once

#include <span>
#include <vector>

#include "results/result.hpp"

namespace tbench {

/// Of the judged results of one case on several hosts, fails each that is more than `max_outlier` slower than their
/// median. Returns their numbers.
std::vector<size_t> gate_slow_hosts(std::span<Result> results);

/// Warns of each rank whose own pace is more than `max_outlier` slower than the median of the other ranks.
void name_slow_ranks(Result& result);

}  // namespace tbench
