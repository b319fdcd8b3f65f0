#pragma once

#include <optional>
#include <string>

#include "backends/cuda/kernels/kernel.hpp"

namespace tbench::cuda {

/// A copy through tiles in shared memory, where the two views' innermost axes differ and are long enough.
std::optional<Kernel> generate_transpose(const std::string& label, const View& from, const View& to);

}  // namespace tbench::cuda
