#pragma once

#include <memory>
#include <string>

#include "backends/backend.hpp"

namespace tbench::cpu {

/// Throws Unsupported with the reason where this CPU or `options.impl` cannot do the graph.
std::unique_ptr<Executable> compile(const Graph& graph, const CompileOptions& options);

/// Such as "3.13.4".
std::string onednn_version();
std::string highway_version();

}  // namespace tbench::cpu
