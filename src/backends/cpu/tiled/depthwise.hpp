#pragma once

// Convolutions with one filter for each channel, on images whose channels come last.

#include "backends/cpu/kernels/array.hpp"
#include "backends/cpu/tiled/finish.hpp"
#include "graph/window.hpp"

namespace tbench::cpu {

bool has_depthwise_kernel(const Window& window);

/// `filters` is height x width x channels. The pixels of the result lie `y_stride` apart.
Kernel depthwise_kernel(const Window& window, const float* x, const float* filters, float* y, int64_t y_stride,
                        const Finish& finish);

}  // namespace tbench::cpu
