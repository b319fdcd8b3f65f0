#pragma once

#include <string>

#include "suite/draft.hpp"

namespace tbench::suite {

/// The keys that enter the id and are not at their defaults, each in the one form that all its spellings share.
Json distinctive_keys(const Draft& draft);

/// The id, in the form that base/case_id.hpp gives, without the `#2` of a second case. Saved results are matched by
/// it, so what it gives for a case must never change.
std::string id_of(const Draft& draft);

}  // namespace tbench::suite
