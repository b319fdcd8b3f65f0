// What follows a convolution or product in its group.
#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {

bool library_can_fuse(const Node& head, std::span<const EpilogueStep> so_far, const EpilogueStep& next) {
  if (next.operand != kNone) return so_far.empty() && next.node->applies(Function::add);
  if (!so_far.empty() && so_far.back().operand == kNone) return false;
  const Function function = next.node->program.instructions[0].function;
  return head.is(OpKind::convolution) ? CudnnGraph::can_fuse(function) : function == Function::relu;
}

Epilogue library_epilogue(const Graph& graph, const Task& task) {
  Epilogue epilogue{graph.nodes[task.nodes.back()].outputs[0]};
  for (const auto& [node, operand] : epilogue_of(graph, task.nodes)) {
    if (operand != kNone) {
      epilogue.addend = operand;
    } else {
      epilogue.activation = node->program.instructions[0].function;
    }
  }
  return epilogue;
}

void finish_apart(Lowering& lowering, const View& x, const std::vector<View>& addends,
                  std::optional<Function> activation, const View& y) {
  Computation computation{"elementwise", y.shape, y.shape, {{"x", x}}};
  std::string sum = "x";
  for (const View& addend : addends) {
    computation.inputs.push_back({fmt::format("addend{}", computation.inputs.size()), addend});
    sum += " + " + computation.inputs.back().name;
  }
  const std::string value = fmt::format("{}f({})", info_of(activation.value_or(Function::copy)).name, sum);
  computation.sweeps = {{.elements = {{"y", value, y}}}};
  lowering.compute(computation);
}

}  // namespace tbench::cuda
