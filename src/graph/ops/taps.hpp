#pragma once

// The walk over a window that the references of convolutions and pools share.

#include <cstdint>

#include "graph/geometry.hpp"

namespace tbench::ops {

/// An element of an N x C x H x W tensor.
struct Pixel {
  int64_t image, channel, row, column;
};

inline Pixel pixel_at(const Shape& shape, int64_t index) {
  const int64_t plane = index / (shape[2] * shape[3]);
  return {plane / shape[1], plane % shape[1], index / shape[3] % shape[2], index % shape[3]};
}

/// Calls `visit(tap, place)` for each tap of an output's window that falls inside the input. `tap` counts through the
/// kernel and `place` through one plane of the input.
template <class Visit>
void for_each_input(const Window& window, const Pixel& output, Visit visit) {
  for (int64_t tap_row = 0; tap_row < window.kernel[0]; ++tap_row) {
    const int64_t row = output.row * window.stride[0] + tap_row * window.dilation[0] - window.pad_before[0];
    if (row < 0 || row >= window.input[2]) continue;
    for (int64_t tap_column = 0; tap_column < window.kernel[1]; ++tap_column) {
      const int64_t column = output.column * window.stride[1] + tap_column * window.dilation[1] - window.pad_before[1];
      if (column < 0 || column >= window.input[3]) continue;
      visit(tap_row * window.kernel[1] + tap_column, row * window.input[3] + column);
    }
  }
}

/// Calls `visit(tap, output)` for each output whose window holds `input`.
template <class Visit>
void for_each_output(const Window& window, const Pixel& input, Visit visit) {
  const auto output_along = [&](int axis, int64_t position, int64_t tap) -> int64_t {
    const int64_t strided = position + window.pad_before[axis] - tap * window.dilation[axis];
    const int64_t output = strided / window.stride[axis];
    return strided >= 0 && strided % window.stride[axis] == 0 && output < window.output[2 + axis] ? output : -1;
  };
  for (int64_t tap_row = 0; tap_row < window.kernel[0]; ++tap_row) {
    const int64_t row = output_along(0, input.row, tap_row);
    for (int64_t tap_column = 0; row >= 0 && tap_column < window.kernel[1]; ++tap_column) {
      const int64_t column = output_along(1, input.column, tap_column);
      if (column >= 0) visit(tap_row * window.kernel[1] + tap_column, Pixel{input.image, input.channel, row, column});
    }
  }
}

inline int64_t plane_size(const Shape& image) { return image[2] * image[3]; }
inline int64_t tap_count(const Window& window) { return window.kernel[0] * window.kernel[1]; }

}  // namespace tbench::ops
