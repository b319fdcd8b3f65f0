#pragma once

#include "backends/cpu/kernels/array.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {

/// So many indices into a table of rows x width. An index that is no row counts as the nearest, and the check reports
/// it.
struct Lookup {
  int64_t indices, rows, width;
};

Kernel embedding_kernel(Lookup lookup, Array ids, Array table, Array y);
Kernel embedding_backward_kernel(Lookup lookup, Array ids, Array dy, Array dtable);

Kernel rope_kernel(const Rotation& rotation, int64_t rows, Array x, const float* cosines, const float* sines, Array y);

}  // namespace tbench::cpu
