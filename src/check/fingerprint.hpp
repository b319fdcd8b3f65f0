#pragma once

#include <cstddef>
#include <span>

namespace tbench {

/// Equal for equal values. A reorder may change a zero's sign or a NaN's bits, so those don't count.
size_t fingerprint(std::span<const float> values);

}  // namespace tbench
