#pragma once

#include <map>
#include <memory>

#include "backends/cuda/nvidia/call.hpp"
#include "backends/schedule.hpp"

namespace tbench::cuda {

struct Device;

using CudaSchedule = Schedule<View, std::unique_ptr<Call>>;

/// For each stage that runs on the second stream, the first stage that waits for it; past the last for none.
using Overlaps = std::map<size_t, size_t>;

struct LoweredGraph {
  CudaSchedule schedule;
  Overlaps overlaps;
  /// Under `feed: copy`, where each input's buffer is copied from. Empty until memory is allocated.
  std::map<BufferId, std::shared_ptr<PinnedMemory>> feeds;
  std::string library_hash;
  std::vector<std::string> warnings;
};

/// Needs no GPU, and allocates nothing. Throws Unsupported where `options.impl` cannot do the graph.
LoweredGraph lower_graph(const Graph& graph, const CompileOptions& options, Device& device);

}  // namespace tbench::cuda
