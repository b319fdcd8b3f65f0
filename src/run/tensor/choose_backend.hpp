#pragma once

#include <memory>

#include "backends/backend.hpp"
#include "run/tensor/tensor_case.hpp"

namespace tbench {

/// The index of the GPU that the case's `device` means, or nothing for the CPU. See CompileOptions for `absent_gpu`.
std::optional<int> gpu_of_case(const Params& params, const std::string& absent_gpu);

/// Compiles `graph` for the case's `device` and `impl`.
std::unique_ptr<Executable> compile_for_case(const Graph& graph, const Params& params,
                                             const TensorCaseOptions& options);

}  // namespace tbench
