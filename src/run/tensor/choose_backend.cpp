#include "run/tensor/choose_backend.hpp"

#include "backends/cpu/cpu_backend.hpp"
#include "backends/cuda/cuda_loader.hpp"
#include "backends/onnxruntime/onnxruntime_backend.hpp"
#include "backends/python/python_backend.hpp"
#include "backends/user/user_backend.hpp"
#include "base/error.hpp"
#include "base/user_code.hpp"
#include "graph/opaque.hpp"
#include "workloads/onnx_model.hpp"

namespace tbench {
namespace {

bool has_working_gpu() {
  try {
    return !cuda::describe_gpus().mappings("gpus").empty();
  } catch (const Unsupported&) {
    return false;
  }
}

}  // namespace

std::optional<int> gpu_of_case(const Params& params, const std::string& absent_gpu) {
  const std::string device = params.text("device");
  if (device.starts_with("cuda:") && device != "cuda:each") return std::stoi(device.substr(5));
  const bool is_gpu = device.starts_with("cuda") || (device == "auto" && (!absent_gpu.empty() || has_working_gpu()));
  return is_gpu ? std::optional(0) : std::nullopt;
}

std::unique_ptr<Executable> compile_for_case(const Graph& graph, const Params& params,
                                             const TensorCaseOptions& options) {
  CompileOptions compile{.impl = params.text("impl") == "tbench" ? "auto" : params.text("impl"),
                         .fuse = params.flag("fuse"),
                         .threads = options.threads,
                         .isa = params.has("isa") ? params.text("isa") : "",
                         .copy_inputs = params.text("feed") == "copy",
                         .absent_gpu = options.absent_gpu,
                         .params = params,
                         .ranks = options.ranks,
                         .choosing = options.choosing,
                         .algorithms = options.algorithms};
  if (runs_in_python(params)) return python::compile(graph, compile);
  const bool in_onnxruntime = is_opaque(graph) && has_onnx_model(params);
  const bool stays_on_cpu = in_onnxruntime && params.text("device") == "auto" && !onnxruntime::can_use_gpus(params);
  const std::optional<int> gpu = stays_on_cpu ? std::nullopt : gpu_of_case(params, options.absent_gpu);
  compile.device_index = gpu.value_or(0);
  if (in_onnxruntime) return onnxruntime::compile(graph, compile, gpu.has_value());
  if (gpu) return cuda::compile(graph, compile);
  return user::names_a_kernel(compile.impl) ? user::compile(graph, compile) : cpu::compile(graph, compile);
}

}  // namespace tbench
