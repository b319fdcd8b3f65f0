#pragma once

#include <span>

#include "suite/expand/expanded_case.hpp"

namespace tbench::suite {

/// Gives each case its `written_env` and `secrets`.
void mark_secrets(std::span<ExpandedCase> expanded_cases);

}  // namespace tbench::suite
