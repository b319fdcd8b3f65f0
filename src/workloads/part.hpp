#pragma once

#include <string_view>

#include "workloads/workload.hpp"

namespace tbench {

/// The names at the two ends of `A..B`, `A..`, `..B` or `A`. An open end is empty.
std::pair<std::string_view, std::string_view> ends_of_part(std::string_view range);

/// The nodes of a forward graph that `range` names, and those that lead to them.
Workload cut_part(const Graph& whole, std::string_view range);

}  // namespace tbench
