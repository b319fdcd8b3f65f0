#pragma once

// Inference under `dtype: int8` or `fp8`.

#include "graph/graph.hpp"

namespace tbench {

/// What follows a product in its kernel.
struct EightBitEpilogue {
  bool relu = false;
  TensorId residual = kNone;
};

/// Whether the node is a `matmul`, `linear` or convolution of `i8` or `f8`.
bool multiplies_in_eight_bits(const Graph& graph, const Node& node);

/// Appends such a node, which has its activations, with its weights and a scale that keeps seeded values in range.
TensorId add_eight_bit_product(Graph& graph, Node node, const EightBitEpilogue& epilogue = {});

}  // namespace tbench
