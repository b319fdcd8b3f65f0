#pragma once

// The sizes of a node, resolved from its keys and inputs. Each function also takes the op's gradient nodes.

#include <cstdint>

#include "graph/graph.hpp"

namespace tbench {

/// The node whose keys and inputs give the sizes: for a gradient op its forward node.
const Node& defining_node(const Graph& graph, const Node& node);

/// `batch` products of m x k and k x n. `linear` is one product of all rows of x with its transposed weight.
struct Product {
  int64_t batch, m, n, k;
  bool transpose_a, transpose_b;
  /// The sizes that `batch` is the product of, as each factor has them: with 1 where it is repeated. Neighbouring axes
  /// that are alike in that are merged, so both are {batch} where nothing is.
  Shape batch_of_a{batch}, batch_of_b{batch};
};
Product product_of(const Graph& graph, const Node& node);

/// Query i sees the keys up to i + kv_seq - seq when `causal`. Head h reads kv head h / (heads / kv_heads).
struct Attention {
  int64_t batch, heads, kv_heads, seq, kv_seq, head_dim;
  bool causal;
  double scale;
  /// The mask's shape, with four axes that may each be 1; empty without one. A boolean mask is false where a key is
  /// hidden, and any other is added to the scores. A query that sees no key gives 0.
  Shape mask;
  int64_t visible_keys(int64_t query) const { return causal ? query + kv_seq - seq + 1 : kv_seq; }
};
Attention attention_of(const Graph& graph, const Node& node);

/// Pair i of each row of `head_dim` is turned by the angle whose cosine and sine stand in the node's two tables, each
/// `seq` x `head_dim / 2`.
struct Rotation {
  int64_t seq, head_dim;
  bool interleaved;  ///< whether pair i is the elements 2 i and 2 i + 1, or else i and i + head_dim / 2
  bool inverse;
};
Rotation rotation_of(const Graph& graph, const Node& node);

/// Every `step`th position from `start` on.
struct SliceBounds {
  int64_t axis, start, step, length;
};
SliceBounds slice_of(const Graph& graph, const Node& node);

/// The `axis` key, counted from 0.
int64_t axis_of(const Graph& graph, const Node& node);
/// The `axes` of a `permute`, counted from 0.
Shape permutation_of(const Graph& graph, const Node& node);
/// The input's shape with 1 on each axis that `sum`, `mean`, `amax` or `global_avgpool` reduces.
Shape reduced_shape_of(const Graph& graph, const Node& node);
/// What `sum`, `mean` or `global_avgpool` multiplies each sum by.
double sum_factor_of(const Graph& graph, const Node& node);
/// The length of a norm's scale and shift.
int64_t normalised_channels(const Graph& graph, const Node& norm);
/// Whether a norm subtracts the mean.
bool is_centred(const Node& norm);

/// Of `cross_entropy`: the scores' shape without the classes.
Shape labels_shape_of(const Graph& graph, const Node& node);
/// A row with this label adds nothing to `cross_entropy` and does not count in its mean, as in PyTorch.
constexpr int kIgnoredLabel = -100;

}  // namespace tbench
