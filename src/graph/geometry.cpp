#include "graph/geometry.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "graph/op.hpp"

namespace tbench {
namespace {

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

const Node& defining_node(const Graph& graph, const Node& node) {
  return node.op->is_gradient ? graph.nodes[node.forward] : node;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

Product product_of(const Graph& graph, const Node& any_node) {
  const Node& node = defining_node(graph, any_node);
  const Shape& a = graph.input(node, 0).shape;
  const Shape& b = graph.input(node, 1).shape;
  if (node.is(OpKind::linear)) return {1, element_count(a) / a.back(), b[0], a.back(), false, true};
  if (a.size() < 2 || b.size() < 2) {
    throw KeyError("in", "matmul needs matrices, not {} and {}; reshape a vector to one row or column", shape_text(a),
                   shape_text(b));
  }
  const bool transpose_a = node.params.flag("transpose_a");
  const bool transpose_b = node.params.flag("transpose_b");
  const auto size_in = [](const Shape& matrix, bool columns) { return matrix[matrix.size() - 2 + columns]; };
  Product product{1,          size_in(a, transpose_a), size_in(b, !transpose_b), size_in(a, !transpose_a), transpose_a,
                  transpose_b};
  if (product.k != size_in(b, transpose_b)) {
    throw KeyError("in", "cannot multiply {} by {}: the inner sizes {} and {} differ", shape_text(a), shape_text(b),
                   product.k, size_in(b, transpose_b));
  }
  const size_t rank = std::max(a.size(), b.size());
  for (size_t axis = 0; axis + 2 < rank; ++axis) {
    const int64_t of_a = with_rank(a, rank)[axis];
    const int64_t of_b = with_rank(b, rank)[axis];
    if (of_a != of_b && std::min(of_a, of_b) != 1) {
      throw KeyError(node.params.has("batch_b") ? "batch_b" : "in",
                     "the leading axes of {} and {} differ and do not broadcast", shape_text(a), shape_text(b));
    }
    if (of_a == 1 && of_b == 1) continue;
    if (product.batch > 1 && (of_a <=> of_b) != (product.batch_of_a.back() <=> product.batch_of_b.back())) {
      product.batch_of_a.push_back(1);
      product.batch_of_b.push_back(1);
    }
    product.batch_of_a.back() *= of_a;
    product.batch_of_b.back() *= of_b;
    product.batch = element_count(Shape{product.batch, std::max(of_a, of_b)});
  }
  return product;
}

Attention attention_of(const Graph& graph, const Node& any_node) {
  const Node& node = defining_node(graph, any_node);
  const Shape& q = graph.input(node, 0).shape;
  const Shape& k = graph.input(node, 1).shape;
  const Shape& v = graph.input(node, 2).shape;
  if (q.size() != 4 || k.size() != 4 || k != v || q[0] != k[0] || q[3] != k[3]) {
    throw KeyError("in", "attention needs q, k and v of batch x heads x seq x head_dim, k and v alike; not {}, {}, {}",
                   shape_text(q), shape_text(k), shape_text(v));
  }
  Attention sizes{q[0], q[1], k[1], q[2], k[2], q[3], node.params.flag("causal")};
  sizes.scale = node.params.has("scale") ? node.params.number("scale") : 1 / std::sqrt(static_cast<double>(q[3]));
  if (node.inputs.size() > 3) {
    const Tensor& mask = graph.input(node, 3);
    const Shape scores{q[0], q[1], q[2], k[2]};
    if (broadcast_shape(mask.shape, scores) != scores) {
      throw KeyError(node.params.has("mask_shape") ? "mask_shape" : "in",
                     "a mask of {} does not broadcast to the scores, which are {}", shape_text(mask.shape),
                     shape_text(scores));
    }
    if (is_integer(mask.dtype))
      throw KeyError("in", "a mask of {} could hide keys or be added; cast it to bool or f32", name_of(mask.dtype));
    sizes.mask = with_rank(mask.shape, 4);
  }
  if (sizes.heads % sizes.kv_heads != 0) {
    throw KeyError("kv_heads", "{} kv_heads do not divide {} heads", sizes.kv_heads, sizes.heads);
  }
  if (sizes.causal && sizes.kv_seq < sizes.seq) {
    throw KeyError("kv_seq", "under a causal mask the first queries would see no key; make kv_seq at least seq ({})",
                   sizes.seq);
  }
  return sizes;
}

Rotation rotation_of(const Graph& graph, const Node& node) {
  const Shape& x = graph.input(node, 0).shape;
  if (x.size() < 2 || x.back() % 2 != 0) {
    throw KeyError("shape", "rope needs an input that ends in seq x head_dim, with an even head_dim; not {}",
                   shape_text(x));
  }
  return {x[x.size() - 2], x.back(), node.params.flag("interleaved"), node.op->is_gradient};
}

SliceBounds slice_of(const Graph& graph, const Node& any_node) {
  const Node& node = defining_node(graph, any_node);
  const int64_t axis = axis_of(graph, node);
  const int64_t size = graph.input(node, 0).shape[axis];
  const auto position = [&](const char* key, int64_t otherwise) {
    const int64_t written = node.params.has(key) ? node.params.integer(key) : otherwise;
    return std::clamp<int64_t>(written < 0 ? written + size : written, 0, size);
  };
  const int64_t start = position("start", 0);
  const int64_t end = position("end", size);
  if (end <= start) throw KeyError("start", "the slice from {} to {} of {} positions is empty", start, end, size);
  const int64_t step = node.params.has("step") ? std::min(node.params.integer("step"), size) : 1;
  return {axis, start, step, (end - start - 1) / step + 1};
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
  if (node.op->images != Images::none) {
    if (shape.size() < 3 || shape.size() > 5) {
      throw KeyError("shape",
                     "global_avgpool needs an input of N x C x H x W, or with one or three axes after C; not {}",
                     shape_text(shape));
    }
    std::fill(shape.begin() + 2, shape.end(), 1);
    return shape;
  }
  if (!node.params.has("axes")) return Shape(shape.size(), 1);
  for (const int64_t axis : distinct_axes(node.params, shape)) shape[axis] = 1;
  return shape;
}

double sum_factor_of(const Graph& graph, const Node& node) {
  return node.is(OpKind::sum) ? 1
                              : static_cast<double>(graph.output(node).elements()) / graph.input(node, 0).elements();
}

Shape labels_shape_of(const Graph& graph, const Node& node) {
  Shape shape = graph.input(node, 0).shape;
  const int64_t axis = axis_of(graph, node);
  if (shape[axis] > 1 << 24) throw KeyError("shape", "cross_entropy takes at most 2^24 classes, not {}", shape[axis]);
  shape.erase(shape.begin() + axis);
  return shape.empty() ? Shape{1} : shape;
}

int64_t normalised_channels(const Graph& graph, const Node& norm) {
  const Shape& shape = graph.input(norm, 0).shape;
  if (norm.op->images == Images::none) return shape.back();
  if (shape.size() < 2) {
    throw KeyError("shape", "{} needs an input of N x C x ..., not {}",
                   norm.is(OpKind::groupnorm) ? "groupnorm" : "batchnorm", shape_text(shape));
  }
  return shape[1];
}

bool is_centred(const Node& norm) { return !norm.is(OpKind::rmsnorm, OpKind::rmsnorm_backward); }

}  // namespace tbench
