#pragma once

#include "backends/backend.hpp"
#include "backends/fusion.hpp"

namespace tbench::cpu {

/// The nodes that share a kernel on the CPU.
std::vector<Group> choose_groups(const Graph& graph, const CompileOptions& options);

}  // namespace tbench::cpu
