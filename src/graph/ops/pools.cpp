// maxpool2d and avgpool2d. global_avgpool is a reduction.
#include "base/error.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/ops/taps.hpp"
#include "graph/sum.hpp"

namespace tbench::ops {
namespace {

Tensors pool_output(const Graph& graph, const Node& node) {
  const Window window = window_of(graph, node);
  if (window.pad_before[0] > window.kernel[0] / 2 || window.pad_before[1] > window.kernel[1] / 2) {
    throw KeyError("padding", "a pool's padding can be at most half of its kernel, {}", shape_text(window.kernel));
  }
  return output_of(graph, node, window.output);
}

int64_t taps(const Graph& graph, const Node& node) { return tap_count(window_of(graph, node)); }

double pool_flops(const Graph& graph, const Node& node) {
  return static_cast<double>(element_count(window_of(graph, node).output)) * taps(graph, node);
}

int64_t plane_start(const Shape& shape, const Pixel& pixel) {
  return (pixel.image * shape[1] + pixel.channel) * plane_size(shape);
}

int64_t index_of(const Shape& shape, const Pixel& pixel) {
  return plane_start(shape, pixel) + pixel.row * shape[3] + pixel.column;
}

/// The index in x of the first largest element of an output's window.
int64_t largest_in_window(const Window& window, const Values& x, const Pixel& output) {
  const int64_t start = plane_start(window.input, output);
  int64_t best = -1;
  for_each_input(window, output, [&](int64_t, int64_t place) {
    if (best < 0 || x[start + place] > x[best] || std::isnan(x[start + place])) best = start + place;
  });
  return best;
}

double divisor(const Window& window, const Pixel& output) {
  if (window.counts_padding) return tap_count(window);
  double inside = 0;
  for_each_input(window, output, [&](int64_t, int64_t) { ++inside; });
  return inside;
}

Evaluator max_reference(const ReferenceCall& call) {
  return [call, window = window_of(call.graph, call.node), x = call.inputs[0]->all()](int, int64_t index) {
    return call.inputs[0]->at(largest_in_window(window, x, pixel_at(window.output, index)));
  };
}

Evaluator max_backward_reference(const ReferenceCall& call) {
  const Window window = window_of(call.graph, call.node);
  return [=, x = call.inputs[0]->all(), dy = call.inputs[1]->all()](int, int64_t index) {
    Sum sum;
    double tied = 0;  // a kernel may send the gradient to any of several equal maxima
    for_each_output(window, pixel_at(window.input, index), [&](int64_t, const Pixel& output) {
      const int64_t best = largest_in_window(window, x, output);
      if (x[best] != x[index]) return;
      const double gradient = dy[index_of(window.output, output)];
      if (best == index) sum.add(gradient);
      int equals = 0;
      const int64_t start = plane_start(window.input, output);
      for_each_input(window, output, [&](int64_t, int64_t place) { equals += x[start + place] == x[index]; });
      if (equals > 1) tied += std::fabs(gradient);
    });
    return Estimate{sum.value,
                    sum.estimate(call.precision).error + tied * (1 + call.precision.of_sum(tap_count(window)))};
  };
}

Evaluator average_reference(const ReferenceCall& call) {
  return [call, window = window_of(call.graph, call.node), x = call.inputs[0]->all()](int, int64_t index) {
    const Pixel pixel = pixel_at(window.output, index);
    Sum sum;
    for_each_input(window, pixel,
                   [&](int64_t, int64_t place) { sum.add(x[plane_start(window.input, pixel) + place]); });
    return sum.estimate(call.precision, 1 / divisor(window, pixel));
  };
}

Evaluator average_backward_reference(const ReferenceCall& call) {
  return [call, window = window_of(call.graph, call.node), dy = call.inputs[0]->all()](int, int64_t index) {
    Sum sum;
    for_each_output(window, pixel_at(window.input, index), [&](int64_t, const Pixel& output) {
      sum.add(dy[index_of(window.output, output)] / divisor(window, output));
    });
    return sum.estimate(call.precision);
  };
}

Op forward_pool(std::string name, std::string help, Evaluator (*reference)(const ReferenceCall&),
                void (*gradient)(GradientBuilder&)) {
  return {.name = std::move(name),
          .help = std::move(help),
          .shape_keys = {image_key()},
          .keys = {{"kernel", KeyType::pair, "", "Height and width of the window"},
                   {"stride", KeyType::pair, "", "Step between windows", "kernel"},
                   padding_key()},
          .on_images = true,
          .outputs = pool_output,
          .flops = pool_flops,
          .reference = reference,
          .terms = taps,
          .gradient = gradient};
}

Op backward_pool(std::string name, Evaluator (*reference)(const ReferenceCall&)) {
  return {.name = std::move(name),
          .on_images = true,
          .outputs = gradients_of(0, 1),
          .flops = pool_flops,
          .reference = reference,
          .terms = [](const Graph& graph, const Node& node) { return taps(graph, node) * taps(graph, node); }};
}

}  // namespace

std::vector<Op> pools() {
  return {
      forward_pool("maxpool2d", "The largest value of each window", max_reference,
                   [](GradientBuilder& g) { g.give_all(g.add("maxpool2d_backward", {g.node.inputs[0], g.dy})); }),
      forward_pool("avgpool2d", "The mean of each window; padding counts, except under `same`", average_reference,
                   [](GradientBuilder& g) { g.give_all(g.add("avgpool2d_backward", {g.dy})); }),
      backward_pool("maxpool2d_backward", max_backward_reference),
      backward_pool("avgpool2d_backward", average_backward_reference),
  };
}

}  // namespace tbench::ops
