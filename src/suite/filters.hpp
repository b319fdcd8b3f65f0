#pragma once

#include <span>
#include <string>
#include <vector>

#include "suite/draft.hpp"

// `--filter`.
namespace tbench::suite {

/// Keeps the drafts that a glob matches, and their baselines. With no glob, all stay.
void apply_filters(std::span<const std::string> globs, std::vector<Draft>& drafts);

/// Throws a UsageError for a glob that matches nothing.
void refuse_idle_filters(std::span<const std::string> globs, std::span<const Draft> drafts);

}  // namespace tbench::suite
