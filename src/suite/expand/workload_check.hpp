#pragma once

#include <span>

#include "suite/expand/expanded_case.hpp"

namespace tbench::suite {

/// Builds each distinct graph and opens its data files, so that what is wrong with one has a file and a line.
void check_workloads(std::span<const ExpandedCase> expanded_cases, Mistakes& mistakes);

}  // namespace tbench::suite
