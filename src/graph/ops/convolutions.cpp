#include "base/error.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/ops/taps.hpp"
#include "graph/sum.hpp"

namespace tbench::ops {
namespace {

int64_t inputs_per_group(const Window& window) { return window.input[1] / window.groups; }
int64_t filters_per_group(const Window& window) { return window.output[1] / window.groups; }

Values channels_last(Operand* operand, const Shape& shape) {
  return transposed(operand->all(), shape[0], shape[1], plane_size(shape));
}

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

Evaluator convolution_reference(const ReferenceCall& call) {
  const Window window = window_of(call.graph, call.node);
  const int64_t depth = inputs_per_group(window);
  const Values x = channels_last(call.inputs[0], window.input);
  const Values weight = channels_last(call.inputs[1], call.input_shape(1));
  return [=](int, int64_t index) {
    const Pixel pixel = pixel_at(window.output, index);
    const int64_t first =
        pixel.image * plane_size(window.input) * window.input[1] + pixel.channel / filters_per_group(window) * depth;
    Sum sum;
    for_each_input(window, pixel, [&](int64_t tap, int64_t place) {
      sum.add_products(x, first + place * window.input[1], weight, (pixel.channel * tap_count(window) + tap) * depth,
                       depth);
    });
    if (call.inputs.size() > 2) sum.add(call.inputs[2]->at(pixel.channel).value);
    return sum.estimate(call.precision);
  };
}

Evaluator data_reference(const ReferenceCall& call) {
  const Window window = window_of(call.graph, call.node);
  const int64_t depth = filters_per_group(window);
  const Values dy = channels_last(call.inputs[0], window.output);
  const Values weight =
      transposed(call.inputs[1]->all(), window.groups, depth, inputs_per_group(window) * tap_count(window));
  return [=](int, int64_t index) {
    const Pixel pixel = pixel_at(window.input, index);
    const int64_t first_filter = pixel.channel / inputs_per_group(window) * depth;
    Sum sum;
    for_each_output(window, pixel, [&](int64_t tap, const Pixel& output) {
      const int64_t place = (output.image * window.output[2] + output.row) * window.output[3] + output.column;
      sum.add_products(dy, place * window.output[1] + first_filter, weight,
                       (pixel.channel * tap_count(window) + tap) * depth, depth);
    });
    return sum.estimate(call.precision);
  };
}

Evaluator weights_reference(const ReferenceCall& call) {
  const Window window = window_of(call.graph, call.node);
  const Values x = call.inputs[0]->all();
  const Values dy = call.inputs[1]->all();
  return [=](int output, int64_t index) {
    if (output == 1) return sum_at(dy, split_at(window.output, 1), index).estimate(call.precision);
    const auto [filter, input, tap_row, tap_column] = pixel_at(call.output_shape(), index);
    const int64_t channel = filter / filters_per_group(window) * inputs_per_group(window) + input;
    const int64_t height = window.input[2];
    const int64_t width = window.input[3];
    Sum sum;
    for (int64_t image = 0; image < window.input[0]; ++image) {
      for (int64_t output_row = 0; output_row < window.output[2]; ++output_row) {
        const int64_t row = output_row * window.stride[0] + tap_row * window.dilation[0] - window.pad_before[0];
        if (row < 0 || row >= height) continue;
        const int64_t x_row = ((image * window.input[1] + channel) * height + row) * width;
        const int64_t dy_row = ((image * window.output[1] + filter) * window.output[2] + output_row) * window.output[3];
        int64_t column = tap_column * window.dilation[1] - window.pad_before[1];
        for (int64_t i = 0; i < window.output[3] && column < width; ++i, column += window.stride[1]) {
          if (column >= 0) sum.add(x[x_row + column] * dy[dy_row + i]);
        }
      }
    }
    return sum.estimate(call.precision);
  };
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
       .terms = terms,
       .gradient = convolution_gradient},
      {.name = "conv2d_backward_data",
       .on_images = true,
       .outputs = gradients_of(0, 1),
       .flops = convolution_flops,
       .reference = data_reference,
       .terms = terms},
      {.name = "conv2d_backward_weights",
       .on_images = true,
       .outputs = gradients_of(1, 2),
       .flops = convolution_flops,
       .reference = weights_reference,
       .terms = terms},
  };
}

}  // namespace tbench::ops
