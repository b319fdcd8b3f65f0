// What is fused on a GPU. Each rule must be able to lower every group that its op can head here.
#include <algorithm>

#include "backends/cuda/lower/rules.hpp"
#include "backends/folding.hpp"

namespace tbench::cuda {
namespace {

bool is_reduction(const Node& node) {
  return node.is("sum") || node.is("mean") || node.is("amax") || node.is("global_avgpool");
}

bool is_all_elementwise(const Graph& graph, const Group& group) {
  return std::ranges::all_of(group, [&](NodeId id) { return graph.nodes[id].is_elementwise(); });
}

/// The function of a node that is one instruction on tensors alone, all of one dtype.
std::optional<Function> plain_function(const Graph& graph, const Node& node) {
  if (node.program.instructions.size() != 1) return std::nullopt;
  const Function function = node.program.instructions[0].function;
  const auto is_alike = [&](TensorId input) { return graph.tensors[input].dtype == graph.output(node).dtype; };
  if (node.inputs.size() != info_of(function).arity || !std::ranges::all_of(node.inputs, is_alike)) return std::nullopt;
  return function;
}

/// The libraries add one tensor, and then apply one activation.
bool extends_epilogue(const Graph& graph, const Group& group, const Node& node) {
  const auto function = plain_function(graph, node);
  const Node& last = graph.nodes[group.back()];
  if (!function || (last.is_elementwise() && plain_function(graph, last) != Function::add)) return false;
  if (function == Function::add) return !last.is_elementwise();
  return graph.nodes[group[0]].is("conv2d") ? cudnn_activation(*function).has_value() : function == Function::relu;
}

bool may_join(const Graph& graph, bool fuses_norms, const Group& group, const Node& node) {
  const Node& head = graph.nodes[group[0]];
  if (head.is("conv2d") || head.is("linear") || head.is("matmul")) {
    return folds_into(graph, group, node) || extends_epilogue(graph, group, node);
  }
  if (head.is("batchnorm") || (head.is("batchnorm_training") && fuses_norms)) {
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
    if (!node.is("batchnorm_backward") || graph.input(node, 4).is_source()) continue;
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
  std::vector<Group> groups = group_nodes(graph, options.fuse, [&](const Group& group, NodeId node) {
    return may_join(graph, fuses_norms, group, graph.nodes[node]);
  });
  if (fuses_norms) merge_norm_gradients(graph, groups);
  return groups;
}

}  // namespace tbench::cuda
