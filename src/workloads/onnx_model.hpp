#pragma once

#include <string_view>
#include <vector>

#include "workloads/workload.hpp"

namespace tbench {

/// Whether a value of `model` is the path of an ONNX file.
bool is_onnx_path(std::string_view model);
bool has_onnx_model(const Params& params);
/// Whether its graph is opaque, for ONNX Runtime to run.
bool runs_in_onnxruntime(const Params& params);

std::vector<Key> onnx_model_keys();

/// For a workload whose graph is empty, and has its dtype, layout and pass. Sets the graph's outputs too.
void build_onnx_model(Workload& workload, const Params& params);

/// The key `part`, whose ends may be written as the file has them.
std::string onnx_part(const Params& params);

}  // namespace tbench
