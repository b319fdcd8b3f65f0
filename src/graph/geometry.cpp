#include "graph/geometry.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "graph/op.hpp"

namespace tbench {
namespace {

/// The node whose inputs give the sizes. A gradient made of ordinary ops has keys and inputs of its own.
const Node* defining(const Graph& graph, const Node& node) {
  return node.op->name.find("_backward") == std::string::npos ? &node : &graph.nodes[node.forward];
}

Window::Pair pair_of(const Params& params, std::string_view key) {
  if (!params.has(key)) return {1, 1};
  const Shape sizes = params.integers(key);
  if (std::ranges::max(sizes) > INT32_MAX) throw KeyError(std::string(key), "{} is too large", shape_text(sizes));
  return {sizes.at(0), sizes.at(1)};
}

int64_t from_zero(int64_t axis, const Shape& shape, const char* key) {
  const auto rank = std::ssize(shape);
  if (axis < -rank || axis >= rank) {
    throw KeyError(key, "{} has no axis {}; use one from {} to {}", shape_text(shape), axis, -rank, rank - 1);
  }
  return axis < 0 ? axis + rank : axis;
}

Shape distinct_axes(const Params& params, const Shape& shape) {
  Shape axes;
  for (const int64_t written : params.integers("axes")) {
    const int64_t axis = from_zero(written, shape, "axes");
    if (std::ranges::count(axes, axis) != 0) throw KeyError("axes", "axis {} is named twice", axis);
    axes.push_back(axis);
  }
  return axes;
}

}  // namespace

Window window_of(const Graph& graph, const Node& any_node) {
  const Node& node = *defining(graph, any_node);
  const Params& params = node.params;
  Window window{.input = graph.input(node, 0).shape,
                .kernel = pair_of(params, "kernel"),
                .stride = pair_of(params, "stride"),
                .dilation = pair_of(params, "dilation"),
                .groups = params.has("groups") ? params.integer("groups") : 1};
  if (window.input.size() != 4) {
    throw KeyError("shape", "{} needs an input of N x C x H x W, not {}", node.op->name, shape_text(window.input));
  }
  const bool same = params.is_text("padding") && params.text("padding") == "same";
  if (!params.is_text("padding")) window.pad_before = window.pad_after = pair_of(params, "padding");
  window.counts_padding = !same;
  window.output = {window.input[0], params.has("filters") ? params.integer("filters") : window.input[1]};
  for (const int axis : {0, 1}) {
    const int64_t size = window.input[2 + axis];
    const int64_t stride = window.stride[axis];
    const int64_t span = (window.kernel[axis] - 1) * window.dilation[axis] + 1;
    if (same) {
      const int64_t total = std::max<int64_t>((size - 1) / stride * stride + span - size, 0);
      window.pad_before[axis] = total / 2;
      window.pad_after[axis] = total - total / 2;
    }
    const int64_t padded = size + window.pad_before[axis] + window.pad_after[axis];
    if (span > padded) {
      throw KeyError("kernel",
                     "the kernel spans {} where the padded input has {}; use a smaller kernel or more padding", span,
                     padded);
    }
    window.output.push_back((padded - span) / stride + 1);
  }
  return window;
}

Product product_of(const Graph& graph, const Node& any_node) {
  const Node& node = *defining(graph, any_node);
  const Shape& a = graph.input(node, 0).shape;
  if (node.is("linear")) {
    return {1, element_count(a) / a.back(), node.params.integer("features"), a.back(), false, true};
  }
  const Shape& b = graph.input(node, 1).shape;
  const size_t rank = a.size();
  if (rank < 2 || b.size() != rank || !std::equal(a.begin(), a.end() - 2, b.begin())) {
    throw KeyError("in", "matmul needs matrices with equal leading axes, not {} and {}", shape_text(a), shape_text(b));
  }
  const bool transpose_a = node.params.flag("transpose_a");
  const bool transpose_b = node.params.flag("transpose_b");
  const int64_t k = a[rank - 1 - transpose_a];
  if (k != b[rank - 2 + transpose_b]) {
    throw KeyError("in", "cannot multiply {} by {}: the inner sizes {} and {} differ", shape_text(a), shape_text(b), k,
                   b[rank - 2 + transpose_b]);
  }
  return {
      split_at(a, rank - 2).outer, a[rank - 2 + transpose_a], b[rank - 1 - transpose_b], k, transpose_a, transpose_b};
}

double Attention::scale() const { return 1 / std::sqrt(static_cast<double>(head_dim)); }

Attention attention_of(const Graph& graph, const Node& node) {
  const Shape& q = graph.input(node, 0).shape;
  const Shape& k = graph.input(node, 1).shape;
  const Shape& v = graph.input(node, 2).shape;
  if (q.size() != 4 || k.size() != 4 || k != v || q[0] != k[0] || q[3] != k[3]) {
    throw KeyError("in", "attention needs q, k and v of batch x heads x seq x head_dim, k and v alike; not {}, {}, {}",
                   shape_text(q), shape_text(k), shape_text(v));
  }
  const Attention sizes{q[0], q[1], k[1], q[2], k[2], q[3], node.params.flag("causal")};
  if (sizes.heads % sizes.kv_heads != 0) {
    throw KeyError("kv_heads", "{} kv_heads do not divide {} heads", sizes.kv_heads, sizes.heads);
  }
  if (sizes.causal && sizes.kv_seq < sizes.seq) {
    throw KeyError("kv_seq", "under a causal mask the first queries would see no key; make kv_seq at least seq ({})",
                   sizes.seq);
  }
  return sizes;
}

int64_t axis_of(const Graph& graph, const Node& node) {
  return from_zero(node.params.integer("axis"), graph.input(node, 0).shape, "axis");
}

Shape permutation_of(const Graph& graph, const Node& node) {
  const Shape& shape = graph.input(node, 0).shape;
  Shape axes = distinct_axes(node.params, shape);
  if (axes.size() != shape.size()) {
    throw KeyError("axes", "permute must name all {} axes of {}", shape.size(), shape_text(shape));
  }
  return axes;
}

Shape reduced_shape_of(const Graph& graph, const Node& node) {
  Shape shape = graph.input(node, 0).shape;
  if (node.is("global_avgpool")) {
    if (shape.size() != 4) {
      throw KeyError("shape", "global_avgpool needs an input of N x C x H x W, not {}", shape_text(shape));
    }
    return {shape[0], shape[1], 1, 1};
  }
  if (!node.params.has("axes")) return Shape(shape.size(), 1);
  for (const int64_t axis : distinct_axes(node.params, shape)) shape[axis] = 1;
  return shape;
}

double sum_factor_of(const Graph& graph, const Node& node) {
  return node.is("sum") ? 1 : static_cast<double>(graph.output(node).elements()) / graph.input(node, 0).elements();
}

bool is_centred(const Node& norm) { return !norm.op->name.starts_with("rmsnorm"); }

}  // namespace tbench
