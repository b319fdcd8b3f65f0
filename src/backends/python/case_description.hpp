#pragma once

#include "backends/backend.hpp"

namespace tbench::python {

/// The request "open": which function to call and with what, or for `impl: torch` the graph's forward pass.
Json describe_case(const Graph& graph, const CompileOptions& options);

}  // namespace tbench::python
