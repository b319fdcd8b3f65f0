#pragma once

// The way into the CUDA module, which is loaded on first use. Only workers call this.
// Each function throws Unsupported, with a remedy, where the module, a library, the driver or the device is absent.

#include <memory>

#include "backends/backend.hpp"
#include "base/params.hpp"

namespace tbench::cuda {

/// Also takes an `options.impl` that names a user's kernel.
std::unique_ptr<Executable> compile(const Graph& graph, const CompileOptions& options);

/// {"gpus": [{"index", "name", "memory", ...}], "driver", "libraries": {name: version}}
Params describe_gpus();

}  // namespace tbench::cuda
