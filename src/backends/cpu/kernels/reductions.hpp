#pragma once

#include <vector>

#include "backends/cpu/kernels/array.hpp"
#include "backends/cpu/simd/repeat.hpp"

namespace tbench::cpu {

enum class Reduction { sum, mean, max };

Kernel reduction_kernel(Reduction kind, const std::vector<Run>& runs, Array large, Array small);
Kernel broadcast_kernel(const std::vector<Run>& runs, float scale, Array small, Array large);

}  // namespace tbench::cpu
