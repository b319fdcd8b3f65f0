#pragma once

// The key `limit`: its bounds, and which of them suit a case.

#include <vector>

#include "base/params.hpp"
#include "suite/values/key_lists.hpp"

namespace tbench::suite {

std::vector<Key> limit_fields();

/// Throws a KeyError for a bound that the case can have no figure for.
void check_limit(const Params& params);
/// The same for a `best` that the case's unit cannot decide.
void check_best(const Params& params);
/// The same for a `count` of what is no time.
void check_count(const Params& params);

}  // namespace tbench::suite
