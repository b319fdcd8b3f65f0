#include "backends/epilogue.hpp"

#include <algorithm>

#include "backends/folding.hpp"

namespace tbench {
namespace {

EpilogueStep step_after(const Node& before, const Node& node) {
  return {&node, node.inputs.size() == 2 ? node.inputs[node.inputs[0] == before.outputs[0]] : kNone};
}

}  // namespace

std::vector<EpilogueStep> epilogue_of(const Graph& graph, const Group& group) {
  std::vector<EpilogueStep> steps;
  for (size_t member = 1; member < group.size(); ++member) {
    const Node& node = graph.nodes[group[member]];
    if (node.is_elementwise()) steps.push_back(step_after(graph.nodes[group[member - 1]], node));
  }
  return steps;
}

bool joins_epilogue(const Graph& graph, const Group& group, NodeId id, EpilogueRule rule) {
  const Node& head = graph.nodes[group[0]];
  const Node& node = graph.nodes[id];
  if (!head.is(OpKind::convolution, OpKind::linear, OpKind::matmul)) return false;
  if (folds_into(graph, group, node)) return true;
  const auto is_like_result = [&](TensorId tensor) { return graph.tensors[tensor].dtype == graph.output(head).dtype; };
  if (node.program.instructions.size() != 1 || node.inputs.size() > 2 || !is_like_result(node.outputs[0]) ||
      !std::ranges::all_of(node.inputs, is_like_result)) {
    return false;
  }
  return rule(head, epilogue_of(graph, group), step_after(graph.nodes[group.back()], node));
}

}  // namespace tbench
