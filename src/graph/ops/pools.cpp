// maxpool2d and avgpool2d. global_avgpool is a reduction.
#include "base/error.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/ops/taps.hpp"
#include "graph/reference/ops.hpp"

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
          .terms = taps};
}

}  // namespace

std::vector<Op> pools() {
  return {
      forward_pool("maxpool2d", "The largest value of each window", maxpool_reference,
                   [](GradientBuilder& g) { g.give_all(g.add("maxpool2d_backward", {g.node.inputs[0], g.dy})); }),
      forward_pool("avgpool2d", "The mean of each window; padding counts, except under `same`", avgpool_reference,
                   [](GradientBuilder& g) { g.give_all(g.add("avgpool2d_backward", {g.dy})); }),
      backward_pool("maxpool2d_backward", maxpool_backward_reference),
      backward_pool("avgpool2d_backward", avgpool_backward_reference),
  };
}

}  // namespace tbench::ops
