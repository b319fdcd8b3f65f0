#include "base/error.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/ops/taps.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {
namespace {

Tensors weights(const Graph& graph, const Node& node) {
  const Window window = window_of(graph, node);
  if (window.input[1] % window.groups != 0 || window.output[1] % window.groups != 0) {
    throw KeyError("groups", "{} groups must divide both the {} input channels and the {} filters", window.groups,
                   window.input[1], window.output[1]);
  }
  // A gain of 2 makes up for the ReLU that usually follows.
  return weight_and_bias(graph, node, {window.output[1], inputs_per_group(window), window.kernel[0], window.kernel[1]},
                         2);
}

double convolution_flops(const Graph& graph, const Node& node) {
  const Window window = window_of(graph, node);
  return 2.0 * element_count(window.output) * inputs_per_group(window) * tap_count(window);
}

/// Each output element's share of the multiply-adds, which is the same in all three directions.
int64_t terms(const Graph& graph, const Node& node) {
  return std::llround(convolution_flops(graph, node) / 2 / graph.output(node).elements());
}

void convolution_gradient(GradientBuilder& g) {
  if (g.wants(1)) g.give_all(g.add("conv2d_backward_weights", {g.node.inputs[0], g.dy}), 1);
  if (g.wants(0)) g.give_all(g.add("conv2d_backward_data", {g.dy, g.node.inputs[1]}));
}

}  // namespace

std::vector<Op> convolutions() {
  return {
      {.name = "conv2d",
       .help = "A two-dimensional convolution; its weight may be packed before timing",
       .shape_keys = {image_key()},
       .keys = {{"filters", KeyType::count, "", "Output channels"},
                {"kernel", KeyType::pair, "", "Height and width of the window"},
                {"stride", KeyType::pair, "1", "Step between windows"},
                padding_key(),
                {"dilation", KeyType::pair, "1", "Step between taps; 1 is dense"},
                {"groups", KeyType::count, "1", "Independent groups of channels"},
                {"bias", KeyType::flag, "false", "Add a bias"}},
       .on_images = true,
       .own_inputs = weights,
       .outputs = [](const Graph& graph,
                     const Node& node) { return output_of(graph, node, window_of(graph, node).output); },
       .flops = convolution_flops,
       .reference = convolution_reference,
       .screens = true,
       .terms = terms,
       .gradient = convolution_gradient},
      {.name = "conv2d_backward_data",
       .on_images = true,
       .outputs = gradients_of(0, 1),
       .flops = convolution_flops,
       .reference = convolution_data_reference,
       .screens = true,
       .terms = terms},
      {.name = "conv2d_backward_weights",
       .on_images = true,
       .outputs = gradients_of(1, 2),
       .flops = convolution_flops,
       .reference = convolution_weights_reference,
       .screens = true,
       .terms = terms},
  };
}

}  // namespace tbench::ops
