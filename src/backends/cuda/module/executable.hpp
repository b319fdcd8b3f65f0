#pragma once

#include <memory>

#include "backends/backend.hpp"

namespace tbench::cuda {

/// Plans `graph` for the GPU that `options` name, which may be absent.
std::unique_ptr<Executable> make_executable(const Graph& graph, const CompileOptions& options);

}  // namespace tbench::cuda
