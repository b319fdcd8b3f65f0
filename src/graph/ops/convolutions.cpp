// Convolutions and transposed ones, along one to three axes. A transposed convolution is an ordinary one's gradient by
// its input, and the other way round, so both use the same three kinds of kernel.
#include <cmath>

#include "base/error.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/ops.hpp"
#include "graph/window.hpp"

namespace tbench::ops {
namespace {

Tensors convolution_output(const Graph& graph, const Node& node) {
  const Window window = window_of(graph, node);
  const DType dtype = graph.input(node, 0).dtype;
  Shape weight{window.output[1], window.inputs_per_group()};
  weight.insert(weight.end(), window.kernel.begin(), window.kernel.end());
  require_operand(graph, node, 1, weight, dtype);
  require_operand(graph, node, 2, {window.output[1]}, dtype);
  return output_of(graph, node, node.is(OpKind::convolution) ? window.output : window.input);
}

double convolution_flops(const Graph& graph, const Node& node) {
  const Window window = window_of(graph, node);
  return 2.0 * element_count(window.output) * window.inputs_per_group() * window.taps();
}

/// Each output element's share of the multiply-adds, which is the same in all three directions.
int64_t terms(const Graph& graph, const Node& node) {
  return std::max<int64_t>(std::llround(convolution_flops(graph, node) / 2 / graph.output(node).elements()), 1);
}

void convolution_gradient(GradientBuilder& g) {
  std::vector<TensorId> images{g.node.inputs[0], g.dy};
  if (g.node.is(OpKind::convolution_backward_data)) std::swap(images[0], images[1]);
  if (g.wants(1) || g.wants(2)) g.give_all(g.add(g.node.op->name + "_backward_weights", images), 1);
  if (g.wants(0)) g.give_all(g.add(g.node.op->name + "_backward_data", {g.dy, g.node.inputs[1]}));
}

Op convolution_op(std::string name, OpKind kind, int axes, Inference outputs) {
  const auto reference = kind == OpKind::convolution_backward_data ? convolution_data_reference : convolution_reference;
  return {.name = std::move(name),
          .kind = kind,
          .images = Images::always,
          .spatial_axes = axes,
          .is_gradient = true,
          .multiplies = true,
          .outputs = std::move(outputs),
          .flops = convolution_flops,
          .reference = kind == OpKind::convolution_backward_weights ? convolution_weights_reference : reference,
          .screens = true,
          .terms = terms};
}

std::vector<Key> convolution_keys(bool transposed) {
  std::vector<Key> keys{{"filters", KeyType::count, "", "Output channels"},
                        {"kernel", KeyType::window, "", "The window's size along each axis"},
                        {"stride", KeyType::window, "1", "Step between windows"},
                        padding_key(),
                        padding_after_key(),
                        dilation_key(),
                        {"groups", KeyType::count, "1", "Independent groups of channels"},
                        {"bias", KeyType::flag, "false", "Add a bias"}};
  if (transposed)
    keys.push_back({"output_padding", KeyType::margins, "0", "Added at the end of each axis of the result"});
  return keys;
}

}  // namespace

std::vector<Op> convolutions() {
  std::vector<Op> all;
  for (const bool transposed : {false, true}) {
    const OpKind ahead = transposed ? OpKind::convolution_backward_data : OpKind::convolution;
    const OpKind back = transposed ? OpKind::convolution : OpKind::convolution_backward_data;
    for (const int axes : {1, 2, 3}) {
      const std::string name = fmt::format("conv{}{}d", transposed ? "_transpose" : "", axes);
      Op& op = all.emplace_back(convolution_op(name, ahead, axes, convolution_output));
      op.help = fmt::format("A {}convolution; its weight may be packed before timing", transposed ? "transposed " : "");
      op.shape_keys = {image_key(axes)};
      op.keys = with_axes(axes, convolution_keys(transposed));
      op.is_gradient = false;
      op.gradient = convolution_gradient;
      all.push_back(convolution_op(name + "_backward_data", back, axes, gradients_of(0, 1)));
      all.push_back(
          convolution_op(name + "_backward_weights", OpKind::convolution_backward_weights, axes, gradients_of(1, 2)));
    }
  }
  return all;
}

}  // namespace tbench::ops
