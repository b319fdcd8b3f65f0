#pragma once

// Sums over the ranks run on a second stream, beside the stages that don't need them.

#include <vector>

#include "backends/cuda/lower/schedule.hpp"
#include "backends/fusion.hpp"

namespace tbench::cuda {

/// In a graph that sums over ranks, puts the updates of the weights last, so that the backward pass waits for no sum.
void postpone_updates(const Graph& graph, std::vector<Group>& groups);

/// Finds where each timed sum must have ended, and keeps its memory from other use until then. Nothing where no sum
/// has any work to run beside.
Overlaps overlap_sums(const Graph& graph, CudaSchedule& schedule);

}  // namespace tbench::cuda
