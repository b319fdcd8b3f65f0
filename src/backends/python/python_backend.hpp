#pragma once

#include <memory>

#include "backends/backend.hpp"

namespace tbench::python {

/// The whole graph as one call of a Python function, the user's or PyTorch's form of it, on the interpreter's device.
/// Only for a worker that an interpreter has loaded.
std::unique_ptr<Executable> compile(const Graph& graph, const CompileOptions& options);

}  // namespace tbench::python
