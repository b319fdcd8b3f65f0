#include "run/tensor/choose_backend.hpp"

#include "backends/cpu/cpu_backend.hpp"
#include "backends/cuda/cuda_loader.hpp"
#include "backends/onnxruntime/onnxruntime_backend.hpp"
#include "backends/user/user_backend.hpp"
#include "base/error.hpp"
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

std::unique_ptr<Executable> compile_for_case(const Graph& graph, const Params& params,
                                             const TensorCaseOptions& options) {
  CompileOptions compile{.impl = params.text("impl") == "tbench" ? "auto" : params.text("impl"),
                         .fuse = params.flag("fuse"),
                         .threads = options.threads,
                         .isa = params.has("isa") ? params.text("isa") : "",
                         .copy_inputs = params.text("feed") == "copy",
                         .absent_gpu = options.absent_gpu,
                         .params = params,
                         .ranks = options.ranks};
  const std::string device = params.text("device");
  if (device.starts_with("cuda:") && device != "cuda:each") compile.device_index = std::stoi(device.substr(5));
  const auto is_on_gpu = [&] {
    return device.starts_with("cuda") || (device == "auto" && (!options.absent_gpu.empty() || has_working_gpu()));
  };
  if (is_opaque(graph) && has_onnx_model(params))
    return onnxruntime::compile(graph, compile, (device != "auto" || onnxruntime::can_use_gpus(params)) && is_on_gpu());
  if (is_on_gpu()) return cuda::compile(graph, compile);
  return user::names_a_kernel(compile.impl) ? user::compile(graph, compile) : cpu::compile(graph, compile);
}

}  // namespace tbench
