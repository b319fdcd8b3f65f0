#pragma once

#include "backends/cuda/kernels/computation.hpp"
#include "backends/cuda/kernels/nest.hpp"

namespace tbench::cuda {

/// Writes all sweeps of a computation as one kernel. Where `nest` splits rows, each split's results follow the last's
/// in their buffers.
Kernel emit(const Computation& computation, const Nest& nest);

/// Whether any expression of `sweep` has the identifier `name`.
bool mentions(const Sweep& sweep, const std::string& name);

}  // namespace tbench::cuda
