// What is fused on a GPU. Each rule must be able to lower every group that its op can head here.
#include <algorithm>

#include "backends/cuda/lower/overlap.hpp"
#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

bool is_reduction(const Node& node) { return node.is(OpKind::sum, OpKind::mean, OpKind::amax); }

bool is_all_elementwise(const Graph& graph, const Group& group) {
  return std::ranges::all_of(group, [&](NodeId id) { return graph.nodes[id].is(OpKind::elementwise); });
}

bool may_join(const Graph& graph, bool fuses_norms, const Group& group, NodeId id) {
  const Node& head = graph.nodes[group[0]];
  const Node& node = graph.nodes[id];
  if (joins_epilogue(graph, group, id, library_can_fuse)) return true;
  if (head.is(OpKind::batchnorm) || (head.is(OpKind::batchnorm_training) && fuses_norms)) {
    return node.is_elementwise() && node.forward == kNone;
  }
  return is_reduction(node) && is_all_elementwise(graph, group);
}

/// Lets each batchnorm_backward take in the elementwise group that gives its dy. Other nodes may read that gradient
/// too, so the group cannot wait; instead the norm moves up to it, having no other input from the backward pass.
void merge_norm_gradients(const Graph& graph, std::vector<Group>& groups) {
  std::vector<int> group_of(graph.nodes.size());
  for (int index = 0; index < groups.size(); ++index) {
    for (const NodeId member : groups[index]) group_of[member] = index;
    const Node& node = graph.nodes[groups[index][0]];
    if (!node.is(OpKind::batchnorm_backward) || graph.input(node, 4).is_source()) continue;
    const int earlier = group_of[graph.input(node, 4).producer];
    if (!is_all_elementwise(graph, groups[earlier]) || earlier < group_of[node.forward]) continue;
    groups[earlier].push_back(groups[index][0]);
    std::ranges::sort(groups[earlier]);
    groups[index].clear();
  }
  std::erase(groups, Group{});
}

}  // namespace

std::vector<Group> choose_groups(const Graph& graph, const CompileOptions& options) {
  const bool fuses_norms = options.fuse && options.impl != "cudnn";  // only generated norms take in their neighbours
  std::vector<Group> groups = group_nodes(
      graph, options.fuse, [&](const Group& group, NodeId node) { return may_join(graph, fuses_norms, group, node); });
  if (fuses_norms) merge_norm_gradients(graph, groups);
  postpone_updates(graph, groups);
  return groups;
}

}  // namespace tbench::cuda
