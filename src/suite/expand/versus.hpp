#pragma once

#include <set>
#include <span>

#include "suite/expand/expanded_case.hpp"

namespace tbench::suite {

/// Finds the control of each case that has a `versus`, and fills in `Case::versus`. The cases have their ids.
/// Entries in `incomplete` lost cases to earlier mistakes, so nothing is said of what they lack.
void group_variants(std::span<ExpandedCase> expanded_cases, const std::set<size_t>& incomplete, Mistakes& mistakes);

}  // namespace tbench::suite
