#pragma once

#include <span>

#include "suite/draft.hpp"

namespace tbench::suite {

/// Builds each distinct graph and opens its data files, so that what is wrong with one has a file and a line.
void check_workloads(std::span<const Draft> drafts, Mistakes& mistakes);

}  // namespace tbench::suite
