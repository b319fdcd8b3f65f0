// A convolution with what fuses into it, and its gradients.
#include "backends/cuda/lower/rules.hpp"
#include "backends/folding.hpp"

namespace tbench::cuda {
namespace {

using Convolution = CudnnConvolution;
using Direction = Convolution::Direction;

View image(Lowering& lowering, const View& view) { return lowering.arranged(view, lowering.image_strides(view.shape)); }

View image_output(Lowering& lowering, const View& view) {
  return lowering.arranged_output(view, lowering.image_strides(view.shape));
}

bool convolve_as_given(Lowering& lowering, const std::string& label, const Convolution& convolution, Engines engines) {
  return lowering.add(
      lowering.device.cudnn.plan(label, engines, [&](CudnnGraph& graph) { graph.convolve(convolution); }));
}

/// Puts the padding into a copy of x, for cuDNN's engines that cannot pad the two sides differently.
bool convolve_padded(Lowering& lowering, const Node& node, const Convolution& given) {
  const Window& window = given.window;
  Shape shape = window.input;
  for (size_t axis = 0; axis < window.axes(); ++axis)
    shape[2 + axis] += window.pad_before[axis] + window.pad_after[axis];
  Convolution padded = given;
  padded.window.pad_before = padded.window.pad_after = Shape(window.axes(), 0);
  View inside = padded.x = lowering.scratch(given.x.dtype, shape, lowering.image_strides(shape));
  for (size_t axis = 0; axis < window.axes(); ++axis)
    inside = sliced(inside, 2 + axis, window.pad_before[axis], window.input[2 + axis]);
  const bool writes_x = given.direction == Direction::backward_data;
  if (!writes_x) {
    lowering.compute({"pad", shape, shape, {}, {{.elements = {{"zero", "0.F", padded.x}}}}, true});
    lowering.copy(given.x, inside, "pad");
  }
  if (!convolve_as_given(lowering, node.op->name, padded, Engines::any)) return false;
  if (writes_x) lowering.copy(inside, given.x, "crop");
  return true;
}

bool convolve(Lowering& lowering, const Node& node, const Convolution& convolution) {
  const bool is_symmetric = convolution.window.pad_before == convolution.window.pad_after;
  if (is_symmetric) return convolve_as_given(lowering, node.op->name, convolution, Engines::any);
  return convolve_as_given(lowering, node.op->name, convolution, Engines::tuned) ||
         convolve_padded(lowering, node, convolution);
}

bool convolve_with_epilogue(Lowering& lowering, const Node& node, Convolution convolution,
                            const std::optional<View>& bias, const Epilogue& epilogue) {
  // This order is the one for which cuDNN has precompiled kernels.
  std::vector<View> addends;
  std::string label = node.op->name;
  if (epilogue.addend != kNone) {
    addends.push_back(image(lowering, lowering.view(epilogue.addend)));
    label += "+add";
  }
  if (bias) {
    const Shape channels = only_axis(convolution.y.shape, 1);
    addends.push_back({bias->buffer, bias->dtype, channels, lowering.image_strides(channels)});
    label += "+bias";
  }
  if (epilogue.activation) label += fmt::format("+{}", info_of(*epilogue.activation).name);
  Convolution fused = convolution;
  fused.addends = addends;
  fused.activation = epilogue.activation;
  if (convolve_as_given(lowering, label, fused, Engines::tuned)) return true;

  const View y = convolution.y;
  convolution.y = lowering.scratch(y.dtype, y.shape, y.strides);
  if (!convolve(lowering, node, convolution)) return false;
  finish_apart(lowering, convolution.y, addends, epilogue.activation, y);
  return true;
}

}  // namespace

bool cudnn_convolution(Lowering& lowering, const Task& task) {
  const Graph& graph = lowering.graph;
  const Node& node = lowering.main(task);
  const Epilogue epilogue = library_epilogue(graph, task);
  Convolution convolution{Direction::forward, window_of(graph, node), image(lowering, lowering.input(node, 0)),
                          image(lowering, lowering.input(node, 1)),
                          image_output(lowering, lowering.view(epilogue.output))};
  std::optional<View> bias;
  if (node.inputs.size() > 2) bias = lowering.input(node, 2);
  if (const Node* norm = folded_norm(graph, task.nodes)) {
    const View w = convolution.w;
    convolution.w = lowering.constant(w.dtype, w.shape, w.strides, std::bind_front(folded_weight, node, *norm));
    bias = lowering.constant(w.dtype, {w.shape[0]}, {1}, std::bind_front(folded_bias, node, *norm, w.dtype));
  }
  if (!bias && task.nodes.size() == 1) return convolve(lowering, node, convolution);
  return convolve_with_epilogue(lowering, node, convolution, bias, epilogue);
}

bool cudnn_convolution_backward_data(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  return convolve(
      lowering, node,
      {Direction::backward_data, window_of(lowering.graph, node), image_output(lowering, lowering.output(node)),
       image(lowering, lowering.input(node, 1)), image(lowering, lowering.input(node, 0))});
}

bool cudnn_convolution_backward_weights(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Convolution convolution{Direction::backward_weights, window_of(lowering.graph, node),
                                image(lowering, lowering.input(node, 0)), image_output(lowering, lowering.output(node)),
                                image(lowering, lowering.input(node, 1))};
  if (!convolve(lowering, node, convolution)) return false;
  add_bias_gradient(lowering, node, convolution.y, 1);
  return true;
}

}  // namespace tbench::cuda
