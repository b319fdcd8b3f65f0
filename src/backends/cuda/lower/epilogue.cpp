// What follows a convolution or product in its group.
#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {

Epilogue epilogue_of(const Graph& graph, const Task& task) {
  Epilogue epilogue;
  for (const NodeId id : task.nodes) {
    const Node& node = graph.nodes[id];
    if (node.is_elementwise() && node.inputs.size() == 2) {
      epilogue.addend = node.inputs[node.inputs[0] == epilogue.output ? 1 : 0];
    } else if (node.is_elementwise()) {
      epilogue.activation = node.program.instructions[0].function;
    }
    epilogue.output = node.outputs[0];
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

std::optional<cudnnPointwiseMode_t> cudnn_activation(Function function) {
  switch (function) {
    case Function::relu:
      return CUDNN_POINTWISE_RELU_FWD;
    case Function::sigmoid:
      return CUDNN_POINTWISE_SIGMOID_FWD;
    case Function::tanh:
      return CUDNN_POINTWISE_TANH_FWD;
    case Function::gelu:
      return CUDNN_POINTWISE_GELU_FWD;
    case Function::silu:
      return CUDNN_POINTWISE_SWISH_FWD;
    default:
      return std::nullopt;
  }
}

}  // namespace tbench::cuda
