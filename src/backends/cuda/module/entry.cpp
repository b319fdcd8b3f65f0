#include <nlohmann/json.hpp>

#include "backends/cuda/module/executable.hpp"
#include "backends/cuda/module/module.hpp"
#include "backends/cuda/nvidia/device.hpp"
#include "backends/cuda/nvidia/nvml.hpp"

namespace tbench::cuda {
namespace {

Json describe_gpu(int index) {
  const Gpu gpu = find_gpu(index);
  Json description;
  description["index"] = index;
  description["name"] = gpu.name;
  description["memory"] = gpu.memory;
  description["architecture"] = fmt::format("sm_{}", gpu.architecture);
  description["multiprocessors"] = gpu.multiprocessors;
  description["l2_cache"] = gpu.l2_bytes;
  description["pci_address"] = gpu.pci_address;
  description["uuid"] = gpu.uuid;
  description["exclusive"] = gpu.is_exclusive;
  description["mig"] = gpu.is_mig();
  const GpuLimits limits = limits_of(gpu);
  if (limits.clock_mhz > 0) description["max_clock_mhz"] = limits.clock_mhz;
  if (limits.power_watts > 0) description["power_limit_watts"] = limits.power_watts;
  return description;
}

Params describe_all() {
  Json all;
  for (int index = 0, count = count_gpus(); index < count; ++index) all["gpus"].push_back(describe_gpu(index));
  int supported = 0;
  check(cudaDriverGetVersion(&supported), "cudaDriverGetVersion");
  const std::string driver = driver_version();
  all["driver"] =
      fmt::format("{}for CUDA {}.{}", driver.empty() ? "" : driver + " ", supported / 1000, supported % 1000 / 10);
  Json& libraries = all["libraries"];
  libraries["cudnn"] = cudnn_version();
  libraries["cudnn-frontend"] = cudnn_frontend_version();
  libraries["cublas"] = cublas_version();
  libraries["nvrtc"] = nvrtc_version();
  if (const std::string nccl = nccl_version(); !nccl.empty()) libraries["nccl"] = nccl;
  return Params(std::move(all));
}

}  // namespace
}  // namespace tbench::cuda

const tbench::cuda::Module* tbench_cuda_module() {
  using namespace tbench::cuda;
  static constexpr Module kModule{kModuleVersion, make_executable, describe_all};
  return &kModule;
}
