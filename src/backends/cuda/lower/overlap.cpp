#include "backends/cuda/lower/overlap.hpp"

#include <algorithm>

namespace tbench::cuda {
namespace {

bool share_a_block(const std::vector<BlockId>& some, const std::vector<BlockId>& others) {
  return std::ranges::find_first_of(some, others) != some.end();
}

bool must_follow(const BlockUse& later, const BlockUse& earlier) {
  return share_a_block(later.reads, earlier.writes) || share_a_block(later.writes, earlier.reads) ||
         share_a_block(later.writes, earlier.writes);
}

bool is_sum_over_ranks(const Node& node) { return node.is(OpKind::allreduce) && node.timed; }

}  // namespace

void postpone_updates(const Graph& graph, std::vector<Group>& groups) {
  if (std::ranges::none_of(graph.nodes, is_sum_over_ranks)) return;
  const auto updates = [&](NodeId id) { return graph.output(graph.nodes[id]).overwrites != kNone; };
  std::ranges::stable_partition(groups, [&](const Group& group) { return !std::ranges::all_of(group, updates); });
}

Overlaps overlap_sums(const Graph& graph, CudaSchedule& schedule) {
  std::vector<CudaSchedule::Stage>& stages = schedule.stages;
  Overlaps overlaps;
  for (size_t sum = 0; sum < stages.size(); ++sum) {
    const std::vector<NodeId>& nodes = stages[sum].step.nodes;
    if (nodes.size() != 1 || !is_sum_over_ranks(graph.nodes[nodes[0]])) continue;
    size_t& waiter = overlaps[sum] = sum + 1;
    while (waiter < stages.size() && !must_follow(stages[waiter].use, stages[sum].use)) ++waiter;
  }
  if (std::ranges::all_of(overlaps, [](const auto& overlap) { return overlap.second == overlap.first + 1; })) return {};
  for (const auto& [sum, waiter] : overlaps) {
    if (waiter == sum + 1) continue;
    std::vector<BlockId>& kept = stages[waiter - 1].use.reads;
    for (const auto& blocks : {stages[sum].use.reads, stages[sum].use.writes})
      kept.insert(kept.end(), blocks.begin(), blocks.end());
  }
  return overlaps;
}

}  // namespace tbench::cuda
