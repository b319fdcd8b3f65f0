#pragma once

// Products and convolutions whose activations, weight and result are all `i8` or all `f8`.

#include "graph/graph.hpp"

namespace tbench {

inline bool is_eight_bit(DType dtype) { return dtype == DType::i8 || dtype == DType::f8; }

/// result = nearest(relu(scale * sum + bias + residual)), which saturates.
struct EightBitProduct {
  /// The `matmul`, `linear` or convolution that gives the sums, for the functions that work out sizes.
  Node plain;
  double scale;
  TensorId bias = kNone;  ///< f32
  TensorId residual = kNone;
  bool relu;
};

EightBitProduct eight_bit_product_of(const Graph& graph, const Node& node);

/// What an `i8` or `f8` result stores for a value.
double saturated(DType dtype, double value);

}  // namespace tbench
