#include "backends/cpu/kernels/score_rows.hpp"

#include <cmath>
#include <span>

#include "backends/cpu/kernels/row_math.hpp"
#include "base/strided.hpp"

namespace tbench::cpu {

ScoreRows::ScoreRows(const Attention& sizes) : sizes_(sizes), mask_strides_(broadcast_strides(sizes.mask)) {}

void ScoreRows::add_mask(Array mask, int64_t row, float* scores, int64_t keys) const {
  const auto [head, query] = std::div(row, sizes_.seq);
  mask = mask.from(head / sizes_.heads * mask_strides_[0] + head % sizes_.heads * mask_strides_[1] +
                   query * mask_strides_[2]);
  const bool hides = mask.dtype == DType::boolean;
  if (mask_strides_[3] == 0) {
    const float value = *mask.read(0, 1, 0);
    for (float& score : std::span(scores, keys)) score += hides ? (value != 0 ? 0 : -INFINITY) : value;
  } else if (hides) {
    row_math().hide(reinterpret_cast<const uint8_t*>(mask.data), scores, keys);
  } else {
    row_math().add_to(mask.read(0, keys, 0), scores, keys);
  }
}

// Each pass goes over all rows, so that the CPU can overlap the short chains of several.
void ScoreRows::exponentiate(Array mask, int64_t row, const ScoreBlock& block, float* factors) const {
  const RowMath& math = row_math();
  const bool has_mask = !sizes_.mask.empty();
  const auto for_each_row = [&](const auto& visit) {
    for (int64_t query = 0, position = row % sizes_.seq; query < block.queries; ++query) {
      visit(query, block.first + query * block.stride, sizes_.visible_keys(position));
      if (++position == sizes_.seq) position = 0;
    }
  };
  const bool scales_first = has_mask || sizes_.scale <= 0;
  if (scales_first)
    for_each_row([&](int64_t, float* scores, int64_t keys) { math.scale(scores, sizes_.scale, scores, keys); });
  if (has_mask)
    for_each_row([&](int64_t query, float* scores, int64_t keys) { add_mask(mask, row + query, scores, keys); });
  for_each_row([&](int64_t query, float* scores, int64_t keys) {
    const float sum = math.softmax_terms(scores, scales_first ? 1 : sizes_.scale, keys);
    factors[query] = has_mask && sum == 0 ? 0 : 1 / sum;
    if (keys < block.keys) math.fill(0, scores + keys, block.keys - keys);
  });
}

}  // namespace tbench::cpu
