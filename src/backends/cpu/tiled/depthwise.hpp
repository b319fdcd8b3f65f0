#pragma once

// Convolutions with one filter for each channel, on images whose channels come last.

#include <optional>

#include "backends/cpu/kernels/array.hpp"
#include "backends/cpu/tiled/product.hpp"
#include "graph/window.hpp"

namespace tbench::cpu {

bool has_depthwise_kernel(const Window& window);

struct Depthwise {
  Window window;
  const float* x;
  const float* filters;  ///< height x width x channels
  float* y;
  int64_t y_stride;  ///< between pixels
  Finish finish;
  /// If set, a pointwise convolution that gives the input. Only the rows under the filter are kept, in `room`, so they
  /// stay in the cache.
  std::optional<TiledProduct> expansion;
  float* room = nullptr;
};

/// In floats, for an `expansion`.
int64_t depthwise_room(const Window& window);

Kernel depthwise_kernel(const Depthwise& convolution);

}  // namespace tbench::cpu
