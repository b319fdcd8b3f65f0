#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/arena.hpp"
#include "backends/backend.hpp"
#include "backends/cuda/nvidia/call.hpp"
#include "backends/fusion.hpp"

namespace tbench::cuda {

struct Device;

/// A step of the plan, with what it launches. One that only renames memory launches nothing.
struct Stage {
  Step step;
  Border border;
  std::vector<std::unique_ptr<Call>> calls;
};

/// A tensor that the host works out from the weights, such as a folded one.
struct Constant {
  using Values = std::function<std::vector<float>(const SourceValues&)>;

  View view;
  Values values;
};

/// A graph as a flat list of calls over the buffers of one arena.
struct Schedule {
  std::vector<Stage> stages;
  std::vector<int64_t> buffer_bytes;
  /// By tensor. One that never leaves a kernel has no buffer.
  std::vector<View> views;
  std::vector<Constant> constants;
  /// Under `feed: copy`, where each input is copied from. Empty until memory is allocated.
  std::map<TensorId, PinnedMemory> feeds;
  std::string library_hash;
};

/// Needs no GPU, and allocates nothing. Throws Unsupported where `options.impl` cannot do the graph.
Schedule schedule_graph(const Graph& graph, const CompileOptions& options, Device& device);

/// Lets buffers share memory where no stage needs both.
ArenaLayout lay_out_buffers(const Graph& graph, const Schedule& schedule);

}  // namespace tbench::cuda
