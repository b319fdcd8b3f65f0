#pragma once

#include <memory>

#include "backends/opaque_executable.hpp"

namespace tbench::onnxruntime {

/// For the opaque graph of the ONNX file that `options.params` names. Loads the runtime, and not yet the model. Throws
/// Unsupported where there is no runtime, or it cannot use the device.
std::unique_ptr<OpaqueExecutable> compile(const Graph& graph, const CompileOptions& options, bool on_gpu);

/// Whether the case's runtime is a build for them.
bool can_use_gpus(const Params& params);

/// An Expectation of that file, with its tolerance and its doubt and no outputs yet.
Expectation expectation_of_model(const Params& params, std::string against);

}  // namespace tbench::onnxruntime
