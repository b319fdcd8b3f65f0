// GPUs that are planned for without being here.
#include <cuda_runtime_api.h>

#include <nlohmann/json.hpp>

#include "backends/cuda/gpu_figures.hpp"
#include "backends/cuda/nvidia/gpu.hpp"
#include "base/params.hpp"

namespace tbench::cuda {
namespace {

/// The keys that cuDNN wants beside those figures, with the values that data-centre GPUs share.
constexpr std::string_view kCommonFigures = R"({
  "warpSize": 32, "maxThreadsPerBlock": 1024, "maxThreadsPerSM": 2048, "maxCtasPerSM": 32,
  "maxBlockSize": [1024, 1024, 64], "maxGridSize": [2147483647, 65535, 65535],
  "regsPerBlock": 65536, "maxRegistersPerSM": 65536,
  "maxSharedMemoryPerBlock": 49152, "reservedSharedMemoryPerBlock": 1024,
  "supportCoopLaunch": 1, "isTccDriver": 0, "pciDeviceId": 0, "cudaDeviceId": 0})";

}  // namespace

Gpu absent_gpu(const std::string& name) {
  Json description = Json::parse(kCommonFigures);
  description["driverVer"] = CUDART_VERSION;
  description.update(figures_named(name));
  const Params figures(description);
  return {.name = figures.text("deviceName"),
          .architecture = static_cast<int>(figures.integer("deviceVer") / 10),
          .multiprocessors = static_cast<int>(figures.integer("multiProcessorCount")),
          .memory = figures.integer("totalGlobalMem"),
          .l2_bytes = figures.integer("l2CacheSize"),
          .description = description.dump()};
}

}  // namespace tbench::cuda
