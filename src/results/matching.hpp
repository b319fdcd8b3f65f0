#pragma once

#include <span>
#include <string>
#include <vector>

#include "results/comparison.hpp"

namespace tbench {

/// Pairs the cases of two runs by id and host; where that finds none, across the keys in `ignore`. Fills `before` and
/// `after` only. Every case of either run is in at least one pair. Throws a UsageError if no pair has both.
std::vector<CaseComparison> match_cases(const Results& base, const Results& other, std::span<const std::string> ignore);

/// Where a missing case and a new one share their name, gives the missing one a cause: the keys in which they differ.
void explain_changed_ids(std::span<CaseComparison> pairs);

}  // namespace tbench
