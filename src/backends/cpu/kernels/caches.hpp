#pragma once

#include "backends/cpu/kernels/array.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {

/// Copies `seq` rows of each head into the cache, from the row `*position` on.
Kernel cache_write_kernel(const Shape& cache_shape, int64_t seq, Array rows, const int32_t* position, Array cache);

/// One query for each head, against the keys before the first that is not `visible`.
Kernel cached_attention_kernel(const Attention& sizes, Array q, Array keys, Array values, const std::byte* visible,
                               Array y);

}  // namespace tbench::cpu
