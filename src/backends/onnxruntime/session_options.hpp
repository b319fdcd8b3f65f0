#pragma once

#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "backends/onnxruntime/runtime.hpp"

namespace tbench::onnxruntime {

/// From the case's `threads`, `fuse` and `options`. Throws an Error for an option or a value that it does not know.
Owned<OrtSessionOptions> session_options(const Runtime& runtime, const CompileOptions& options);

/// Throws Unsupported where the runtime cannot use that GPU.
void add_cuda_provider(const Runtime& runtime, const CompileOptions& options, OrtSessionOptions* session);

/// The runtime takes any name with a dot in it, and ignores those that it does not know. Gives a warning for each.
std::vector<std::string> doubts_about_options(const Runtime& runtime, const CompileOptions& options);

}  // namespace tbench::onnxruntime
