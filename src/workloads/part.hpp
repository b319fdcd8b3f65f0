#pragma once

#include <string_view>

#include "workloads/workload.hpp"

namespace tbench {

/// The nodes of a forward graph that `range` names (`A..B`, `A..`, `..B` or `A`), and those that lead to them.
Workload cut_part(const Graph& whole, std::string_view range);

}  // namespace tbench
