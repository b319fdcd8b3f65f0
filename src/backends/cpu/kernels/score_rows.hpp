#pragma once

#include "backends/cpu/kernels/array.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {

/// The products of some queries with the first `keys` keys.
struct ScoreBlock {
  float* first;
  int64_t stride, queries, keys;
};

/// The softmax of attention, with its scale and its masks.
class ScoreRows {
 public:
  explicit ScoreRows(const Attention& sizes);

  /// Replaces each score by its exponential, or by 0 if its key is hidden. `factors` gets what makes each row's add up
  /// to 1. `row` is the first query's, counted over the batch and the heads.
  void exponentiate(Array mask, int64_t row, const ScoreBlock& block, float* factors) const;

 private:
  void add_mask(Array mask, int64_t row, float* scores, int64_t keys) const;

  Attention sizes_;
  Shape mask_strides_;
};

}  // namespace tbench::cpu
