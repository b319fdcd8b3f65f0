#pragma once

#include "backends/cpu/kernels/array.hpp"

namespace tbench::cpu {

struct Rows {
  int64_t count;
  int64_t length;
};

Kernel softmax_kernel(Rows rows, Array x, Array y);
Kernel softmax_backward_kernel(Rows rows, Array y, Array dy, Array dx);
Kernel cross_entropy_kernel(Rows rows, Array x, const int32_t* labels, float* loss);
Kernel cross_entropy_backward_kernel(Rows rows, Array x, const int32_t* labels, const float* dloss, Array dx);

/// y = softmax(x * factor) * total, for one row. `factor` must be positive.
void softmax_row(const float* x, float factor, float total, float* y, int64_t length);

}  // namespace tbench::cpu
