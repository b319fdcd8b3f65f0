#pragma once

#include <string>

#include "base/params.hpp"

namespace tbench::cuda {

/// The figures of the GPU that `--for-gpu` names, under cuDNN's keys. Needs no CUDA module. Throws a UsageError.
Json figures_named(const std::string& name);

}  // namespace tbench::cuda
