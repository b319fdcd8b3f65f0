#pragma once

#include <span>

#include "suite/draft.hpp"

namespace tbench::suite {

/// Gives each case its `written_env` and `secrets`.
void mark_secrets(std::span<Draft> drafts);

}  // namespace tbench::suite
