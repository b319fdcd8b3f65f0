#pragma once

#include <functional>
#include <vector>

#include "backends/opaque_executable.hpp"
#include "results/work.hpp"
#include "run/tensor/graph_runnable.hpp"

namespace tbench {

/// The microseconds of each timed step, for a GPU or for ranks, which cannot wait for a quiet machine. `agree` makes
/// the choice to go on the same on all ranks.
std::vector<double> time_steps_unwatched(GraphRunnable& runnable, const std::function<bool(bool)>& agree);

/// `times` has the microseconds of each of the runnable's timed steps.
std::vector<ProfileEntry> profile_of(const Graph& graph, const Plan& plan, const GraphRunnable& runnable,
                                     std::span<const double> times);
std::vector<ProfileEntry> profile_of(const std::vector<NodeTime>& nodes);

/// Makes one entry, `layers.*.NAME`, of those named `layers.N.NAME` that share a kernel.
std::vector<ProfileEntry> with_layers_summed(const std::vector<ProfileEntry>& profile);

}  // namespace tbench
