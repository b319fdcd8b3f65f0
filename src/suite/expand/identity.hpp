#pragma once

#include <string>

#include "suite/expand/expanded_case.hpp"

namespace tbench::suite {

/// The keys that enter the id and are not at their defaults, each in the one form that all its spellings share.
Json distinctive_keys(const ExpandedCase& expanded);

/// The id, in the form that base/case_id.hpp gives, without the `#2` of a second case. Saved results are matched by
/// it, so what it gives for a case must never change.
std::string id_of(const ExpandedCase& expanded);

}  // namespace tbench::suite
