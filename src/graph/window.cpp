#include "graph/window.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "graph/geometry.hpp"
#include "graph/op.hpp"

namespace tbench {
namespace {

Shape sizes_of(const Node& node, std::string_view key, const Shape& otherwise) {
  if (!node.params.has(key) || node.params.is_text(key)) return otherwise;
  Shape sizes = node.params.integers(key);
  if (std::ranges::max(sizes) > INT32_MAX) throw KeyError(std::string(key), "{} is too large", shape_text(sizes));
  return sizes;
}

bool is_set(const Node& node, std::string_view key, bool otherwise) {
  return node.params.has(key) ? node.params.flag(key) : otherwise;
}

/// TensorFlow's rule: the odd one goes after.
void split_padding(Window& window, size_t axis, int64_t total) {
  window.pad_before[axis] = std::max<int64_t>(total, 0) / 2;
  window.pad_after[axis] = std::max<int64_t>(total, 0) - window.pad_before[axis];
}

int64_t output_size(Window& window, size_t axis, bool same, bool rounds_up) {
  const int64_t size = window.input[2 + axis];
  const int64_t stride = window.stride[axis];
  const int64_t span = window.span(axis);
  if (same) split_padding(window, axis, (size - 1) / stride * stride + span - size);
  const int64_t padded = size + window.pad_before[axis] + window.pad_after[axis];
  const int64_t room = padded - span + (rounds_up ? stride - 1 : 0);
  if (room < 0) {
    throw KeyError("kernel", "the kernel spans {} where the padded input has {}; use a smaller kernel or more padding",
                   span, padded);
  }
  int64_t last = room / stride;
  // As in PyTorch, rounding up adds no window that starts after the input.
  if (last > 0 && last * stride + span > padded && window.start(axis, last) >= size) --last;
  window.pad_after[axis] = std::max(window.pad_after[axis], window.start(axis, last) + span - size);
  return last + 1;
}

int64_t transposed_size(Window& window, size_t axis, bool same, int64_t extra) {
  const int64_t stride = window.stride[axis];
  if (extra >= stride || (same && extra > 0)) {
    throw KeyError("output_padding",
                   "it must be less than the stride, {}, and 0 under `padding: same`; for more, lower `padding_after`",
                   stride);
  }
  const int64_t stretched = element_count(Shape{window.output[2 + axis], stride});
  if (same) split_padding(window, axis, window.span(axis) - stride);
  const int64_t whole = stretched - stride + window.span(axis) + extra;
  const int64_t size = same ? stretched : whole - window.pad_before[axis] - window.pad_after[axis];
  if (size < 1) throw KeyError("padding", "it cuts off all of the {} positions of the result", whole);
  return size;
}

}  // namespace

std::pair<int64_t, int64_t> Window::taps_inside(size_t axis, int64_t position) const {
  const auto taps_before = [&](int64_t place) {
    return std::clamp<int64_t>((place - start(axis, position) + dilation[axis] - 1) / dilation[axis], 0, kernel[axis]);
  };
  return {taps_before(0), taps_before(input[2 + axis])};
}

void require_image(const Graph& graph, const Node& node) {
  const Shape& shape = graph.input(node, 0).shape;
  if (shape.size() == 2 + node.op->spatial_axes) return;
  throw KeyError("shape", "{} needs an input of N x C x {}, not {}", node.op->name,
                 std::array{"L", "H x W", "D x H x W"}[node.op->spatial_axes - 1], shape_text(shape));
}

Window window_of(const Graph& graph, const Node& any_node) {
  const Node& node = defining_node(graph, any_node);
  require_image(graph, node);
  const Shape& x = graph.input(node, 0).shape;
  const Shape ones(node.op->spatial_axes, 1);
  const Shape zeros(node.op->spatial_axes, 0);
  const bool same = node.params.is_text("padding") && node.params.text("padding") == "same";
  if (same && node.params.has("padding_after"))
    throw KeyError("padding_after", "`padding: same` already sets both ends; give sizes for both");
  const Shape* weight = node.op->multiplies ? &graph.input(node, 1).shape : nullptr;
  Window window{
      .kernel = weight != nullptr ? Shape(weight->begin() + 2, weight->end()) : sizes_of(node, "kernel", ones),
      .stride = sizes_of(node, "stride", ones),
      .dilation = sizes_of(node, "dilation", ones),
      .pad_before = sizes_of(node, "padding", zeros),
      .groups = node.params.has("groups") ? node.params.integer("groups") : 1,
      .counts_padding = !same && is_set(node, "count_include_pad", true)};
  window.pad_after = sizes_of(node, "padding_after", window.pad_before);
  if (weight != nullptr && node.is(OpKind::convolution_backward_data)) {
    const Shape extra = sizes_of(node, "output_padding", zeros);
    window.output = x;
    window.input = {x[0], (*weight)[1] * window.groups};
    for (size_t axis = 0; axis < window.axes(); ++axis)
      window.input.push_back(transposed_size(window, axis, same, extra[axis]));
    return window;
  }
  window.input = x;
  window.output = {x[0], weight != nullptr ? (*weight)[0] : x[1]};
  for (size_t axis = 0; axis < window.axes(); ++axis)
    window.output.push_back(output_size(window, axis, same, is_set(node, "ceil_mode", false)));
  return window;
}

}  // namespace tbench
