#pragma once

#include <vector>

#include "backends/cpu/kernels/array.hpp"
#include "graph/resampling.hpp"

namespace tbench::cpu {

struct ResampledAxis {
  int64_t inputs, outputs;
  AxisMap map;
};

/// `axes` stand as they lie in memory, outermost first. The first kernel moves bytes, and so takes any dtype.
Kernel selection_kernel(const std::vector<ResampledAxis>& axes, double fill, Array x, Array y);
Kernel blend_kernel(const std::vector<ResampledAxis>& axes, Array x, Array y);

}  // namespace tbench::cpu
