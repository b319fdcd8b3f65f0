#pragma once

// The vector loop of depthwise convolutions, for the instruction set in use.

#include <array>

#include "backends/cpu/tiled/finish.hpp"

namespace tbench::cpu {

/// Some outputs of one row. All strides count floats.
struct DepthwiseRow {
  static constexpr int64_t kMostRows = 7;

  /// The rows that the filter meets, each at its pixel 0.
  std::array<const float*, kMostRows> x;
  int64_t x_stride, x_pixels;
  /// The first output's first tap, in pixels of `x`: negative on the padding.
  int64_t start;
  /// From the row that meets `x[0]` on.
  const float* filters;
  int64_t filter_rows, filter_stride;
  float* y;
  int64_t y_stride, y_pixels;
  int64_t channels;  ///< at least a vector's worth
  Finish finish;     ///< apart from its program
  /// How far on memory is worth fetching now.
  int64_t x_ahead, y_ahead;
};

using DepthwiseLoop = void (*)(const DepthwiseRow& row);

/// Null unless the filter is 3, 5 or 7 wide, and the stride is 1 or 2.
DepthwiseLoop depthwise_loop(int64_t width, int64_t stride);

}  // namespace tbench::cpu
