#pragma once

#include <memory>
#include <string_view>

#include "backends/backend.hpp"

namespace tbench::user {

/// Whether `impl` has the form `path/lib.so:symbol`.
inline bool names_a_kernel(std::string_view impl) { return impl.find(':') != std::string_view::npos; }

/// The whole graph as one call of a user's kernel on the CPU.
std::unique_ptr<Executable> compile(const Graph& graph, const CompileOptions& options);

}  // namespace tbench::user
