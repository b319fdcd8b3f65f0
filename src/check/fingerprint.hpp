#pragma once

#include <cstddef>

#include "base/host_tensor.hpp"

namespace tbench {

/// Equal for equal values. A reorder may change a zero's sign or a NaN's bits, so those don't count.
/// A GPU works out the same number in `backends/cuda/kernels/inspection.cuh`.
size_t fingerprint(const HostTensor& tensor);

}  // namespace tbench
