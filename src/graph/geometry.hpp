#pragma once

// The sizes of a node, resolved from its keys and inputs. Each function also takes the op's gradient nodes.

#include <array>
#include <cstdint>

#include "graph/graph.hpp"

namespace tbench {

/// A convolution's or pooling's window. Each pair is height, width; dilation 1 is dense.
struct Window {
  using Pair = std::array<int64_t, 2>;
  Shape input;   ///< N x C x H x W
  Shape output;  ///< N x C x H x W
  Pair kernel, stride, dilation, pad_before, pad_after;
  int64_t groups = 1;
  /// Whether an average pool divides by the whole window (PyTorch); false for `same` (TensorFlow).
  bool counts_padding = true;
};
Window window_of(const Graph& graph, const Node& node);

/// `batch` products of m x k and k x n. `linear` is one product of all rows of x with its transposed weight.
struct Product {
  int64_t batch, m, n, k;
  bool transpose_a, transpose_b;
};
Product product_of(const Graph& graph, const Node& node);

/// Query i sees the keys up to i + kv_seq - seq when `causal`. Head h reads kv head h / (heads / kv_heads).
struct Attention {
  int64_t batch, heads, kv_heads, seq, kv_seq, head_dim;
  bool causal;
  int64_t visible_keys(int64_t query) const { return causal ? query + kv_seq - seq + 1 : kv_seq; }
  double scale() const;
};
Attention attention_of(const Graph& graph, const Node& node);

/// The `axis` key, counted from 0.
int64_t axis_of(const Graph& graph, const Node& node);
/// The `axes` of a `permute`, counted from 0.
Shape permutation_of(const Graph& graph, const Node& node);
/// The input's shape with 1 on each axis that `sum`, `mean`, `amax` or `global_avgpool` reduces.
Shape reduced_shape_of(const Graph& graph, const Node& node);
/// What `sum`, `mean` or `global_avgpool` multiplies each sum by.
double sum_factor_of(const Graph& graph, const Node& node);
/// Whether a norm subtracts the mean.
bool is_centred(const Node& norm);

/// A row with this label adds nothing to `cross_entropy` and does not count in its mean, as in PyTorch.
constexpr int kIgnoredLabel = -100;

}  // namespace tbench
