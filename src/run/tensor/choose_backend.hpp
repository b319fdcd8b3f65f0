#pragma once

#include <memory>

#include "backends/backend.hpp"
#include "run/tensor/tensor_case.hpp"

namespace tbench {

/// Compiles `graph` for the case's `device` and `impl`.
std::unique_ptr<Executable> compile_for_case(const Graph& graph, const Params& params,
                                             const TensorCaseOptions& options);

}  // namespace tbench
