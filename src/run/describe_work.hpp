#pragma once

#include <functional>
#include <vector>

#include "backends/backend.hpp"
#include "results/work.hpp"
#include "run/graph_runnable.hpp"
#include "workloads/workload.hpp"

namespace tbench {

/// Cost, shapes, memory and placement. The check and the profile are left empty.
Work describe_work(const Workload& workload, const Plan& plan, int threads);

/// Times each step by itself, in several passes. `agree` makes the choice to go on the same on all ranks.
std::vector<ProfileEntry> profile_steps(const Graph& graph, const Plan& plan, GraphRunnable& runnable,
                                        const std::function<bool(bool)>& agree);

}  // namespace tbench
