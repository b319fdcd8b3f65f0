#pragma once

// Products whose weight is stored in fewer bits than their activations.

#include <optional>

#include "graph/graph.hpp"

namespace tbench {

/// The activations that share a scale once they are rounded to 8 bits.
constexpr int64_t kQuantisedBlock = 32;
/// A block whose largest magnitude is below this becomes zeros, so that the inverse of its scale cannot overflow.
constexpr float kLeastQuantised = 0x1p-100F;

/// The operands of `quantised_linear`, `half_linear` and `packed_embedding`. The weight has a row of `depth` elements
/// for each of `features`. A row holds halves; or codes, each worth itself times its group's `f16` scale. An 8-bit code
/// is an `i8` from -127. A `u8` holds two 4-bit codes, each plus 8, with the first in its low half.
struct PackedProduct {
  int64_t rows, features, depth;
  int bits;
  int64_t group;  ///< 0 for halves
  DType stored;
  /// Places among the node's inputs. Scales follow the weight.
  size_t weight;
  std::optional<size_t> bias;

  bool is_quantised() const { return group > 0; }
  int64_t row_bytes() const { return depth * bits / 8; }
};

PackedProduct packed_product_of(const Graph& graph, const Node& node);

}  // namespace tbench
