#pragma once

#include <functional>
#include <vector>

#include "backends/backend.hpp"
#include "results/work.hpp"
#include "run/tensor/graph_runnable.hpp"

namespace tbench {

/// Times each step by itself, in several passes. `agree` makes the choice to go on the same on all ranks.
std::vector<ProfileEntry> profile_steps(const Graph& graph, const Plan& plan, GraphRunnable& runnable,
                                        const std::function<bool(bool)>& agree);

}  // namespace tbench
