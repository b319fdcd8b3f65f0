#pragma once

#include <span>
#include <string>
#include <vector>

#include "suite/expand/expanded_case.hpp"

// `--filter`.
namespace tbench::suite {

/// Keeps the cases that a glob matches, and their controls. With no glob, all stay.
void apply_filters(std::span<const std::string> globs, std::vector<ExpandedCase>& expanded_cases);

/// Throws a UsageError for a glob that matches nothing.
void refuse_idle_filters(std::span<const std::string> globs, std::span<const ExpandedCase> expanded_cases);

}  // namespace tbench::suite
