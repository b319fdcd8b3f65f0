#pragma once

#include <vector>

#include "backends/cpu/kernels/array.hpp"

namespace tbench::cpu {

/// Neighbouring axes of a large tensor that a small one either has (`kept`) or lacks. Runs stand outermost first.
struct Run {
  int64_t size;
  bool kept;
};

enum class Reduction { sum, mean, max };

Kernel reduction_kernel(Reduction kind, const std::vector<Run>& runs, Array large, Array small);
Kernel broadcast_kernel(const std::vector<Run>& runs, float scale, Array small, Array large);

}  // namespace tbench::cpu
