#pragma once

// The sizes that convolutions and pools derive from a window.

#include <cstdint>

#include "graph/geometry.hpp"

namespace tbench::ops {

inline int64_t plane_size(const Shape& image) { return image[2] * image[3]; }
inline int64_t inputs_per_group(const Window& window) { return window.input[1] / window.groups; }
inline int64_t filters_per_group(const Window& window) { return window.output[1] / window.groups; }
inline int64_t tap_count(const Window& window) { return window.kernel[0] * window.kernel[1]; }

}  // namespace tbench::ops
