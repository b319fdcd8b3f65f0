#pragma once

#include <set>
#include <span>

#include "suite/draft.hpp"

namespace tbench::suite {

/// Finds the baseline of each draft that has a `versus`, and fills in `Case::versus`. The drafts have their ids.
/// Entries in `incomplete` lost cases to earlier mistakes, so nothing is said of what they lack.
void group_variants(std::span<Draft> drafts, const std::set<size_t>& incomplete, Mistakes& mistakes);

}  // namespace tbench::suite
