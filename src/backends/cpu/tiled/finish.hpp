#pragma once

// The elementwise work that follows a product or a convolution, while its result is still in the cache.

#include <cmath>
#include <cstdint>

#include "backends/cpu/simd/elementwise.hpp"

namespace tbench::cpu {

/// For a result of rows x columns, in this order: the bias, the addend, the bounds, and then the program. The first
/// three are applied in registers. Null pointers leave their part out.
struct Finish {
  const float* bias = nullptr;
  const float* addend = nullptr;
  float low = -INFINITY;
  float high = INFINITY;
  /// Of the value so far, and perhaps of `operand`.
  const simd::BlockKernel* program = nullptr;
  const float* operand = nullptr;
  /// Between the rows of `addend` and of `operand`.
  int64_t stride = 0;

  bool has_bounds() const { return low > -INFINITY || high < INFINITY; }

  /// For the part of the result that starts there.
  Finish from(int64_t row, int64_t column) const {
    Finish part = *this;
    if (bias != nullptr) part.bias += column;
    if (addend != nullptr) part.addend += row * stride + column;
    if (operand != nullptr) part.operand += row * stride + column;
    return part;
  }

  /// In place, on rows that lie `y_stride` apart.
  void run_program(float* y, int64_t y_stride, int64_t rows, int64_t columns) const;
};

}  // namespace tbench::cpu
