#pragma once

#include "backends/cpu/kernels/array.hpp"

namespace tbench::cpu {

struct RowNorm {
  int64_t rows;
  int64_t length;
  float epsilon;
};

/// A layer norm; with no `shift`, or no `dshift`, an RMS norm.
Kernel row_norm_kernel(RowNorm norm, Array x, const float* scale, const float* shift, Array y);
Kernel row_norm_backward_kernel(RowNorm norm, Array x, const float* scale, Array dy, Array dx, float* dscale,
                                float* dshift);

}  // namespace tbench::cpu
