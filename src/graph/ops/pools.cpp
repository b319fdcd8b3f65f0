// Max and average pools along one to three axes. global_avgpool is a reduction.
#include "base/error.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/ops.hpp"
#include "graph/window.hpp"

namespace tbench::ops {
namespace {

Tensors pool_output(const Graph& graph, const Node& node) {
  const Window window = window_of(graph, node);
  for (size_t axis = 0; axis < window.axes(); ++axis) {
    const int64_t size = window.input[2 + axis];
    const bool steps_over = window.pad_before[axis] > 0 && window.dilation[axis] > size;
    if (window.pad_before[axis] >= window.span(axis) || window.start(axis, window.output[2 + axis] - 1) >= size ||
        steps_over) {
      throw KeyError("padding",
                     "some window of {} could hold nothing but padding; use less, or a `pad` node before the pool",
                     shape_text(window.kernel));
    }
  }
  return output_of(graph, node, window.output);
}

int64_t taps(const Graph& graph, const Node& node) { return window_of(graph, node).taps(); }

double pool_flops(const Graph& graph, const Node& node) {
  return static_cast<double>(element_count(window_of(graph, node).output)) * taps(graph, node);
}

void pool_gradient(GradientBuilder& g) {
  const std::string backward = g.node.op->name + "_backward";
  g.give_all(g.node.is(OpKind::maxpool) ? g.add(backward, {g.node.inputs[0], g.dy}) : g.add(backward, {g.dy}));
}

std::vector<Key> pool_keys(bool averages) {
  std::vector<Key> keys{{"kernel", KeyType::window, "", "The window's size along each axis"},
                        {"stride", KeyType::window, "", "Step between windows", "kernel"},
                        padding_key(),
                        padding_after_key(),
                        dilation_key(),
                        {"ceil_mode", KeyType::flag, "false", "Keep a last window that runs past the end"}};
  std::ranges::find(keys, "dilation", &Key::name)->only_own = true;
  if (averages)
    keys.push_back({"count_include_pad", KeyType::flag, "true", "Padding counts in the mean, except under `same`"});
  return keys;
}

}  // namespace

std::vector<Op> pools() {
  std::vector<Op> all;
  for (const bool averages : {false, true}) {
    for (const int axes : {1, 2, 3}) {
      const std::string name = fmt::format("{}pool{}d", averages ? "avg" : "max", axes);
      all.push_back({.name = name,
                     .kind = averages ? OpKind::avgpool : OpKind::maxpool,
                     .help = averages ? "The mean of each window" : "The largest value of each window",
                     .shape_keys = {image_key(axes)},
                     .keys = with_axes(axes, pool_keys(averages)),
                     .images = Images::always,
                     .spatial_axes = axes,
                     .outputs = pool_output,
                     .flops = pool_flops,
                     .reference = averages ? avgpool_reference : maxpool_reference,
                     .terms = taps,
                     .gradient = pool_gradient});
      all.push_back({.name = name + "_backward",
                     .kind = averages ? OpKind::avgpool_backward : OpKind::maxpool_backward,
                     .images = Images::always,
                     .spatial_axes = axes,
                     .is_gradient = true,
                     .outputs = gradients_of(0, 1),
                     .flops = pool_flops,
                     .reference = averages ? avgpool_backward_reference : maxpool_backward_reference,
                     .terms = taps});
    }
  }
  return all;
}

}  // namespace tbench::ops
