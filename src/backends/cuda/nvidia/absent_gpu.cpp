// GPUs that are planned for without being here.
#include <cuda_runtime_api.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "backends/cuda/nvidia/gpu.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/params.hpp"
#include "base/text.hpp"

namespace tbench::cuda {
namespace {

constexpr int64_t kKibibyte = 1024;
constexpr int64_t kMebibyte = kKibibyte * kKibibyte;

/// The SXM models with 80 GB, from NVIDIA's data sheets and architecture papers.
struct PublishedGpu {
  std::string_view key, name;
  int version, multiprocessors, memory_mib, l2_mib, shared_kib, clock_mhz, memory_clock_mhz;
};
constexpr PublishedGpu kPublished[] = {
    {"h100", "NVIDIA H100 80GB HBM3", 900, 132, 81'000, 50, 227, 1980, 2619},
    {"a100", "NVIDIA A100-SXM4-80GB", 800, 108, 81'000, 40, 163, 1410, 1593},
};

/// The keys in which GPUs differ. A file must have them all.
Json figures_of(const PublishedGpu& gpu) {
  Json figures;
  figures["deviceName"] = gpu.name;
  figures["deviceVer"] = gpu.version;
  figures["multiProcessorCount"] = gpu.multiprocessors;
  figures["totalGlobalMem"] = gpu.memory_mib * kMebibyte;
  figures["l2CacheSize"] = gpu.l2_mib * kMebibyte;
  figures["maxSharedMemoryPerBlockOptin"] = gpu.shared_kib * kKibibyte;
  figures["smClockRateKHz"] = gpu.clock_mhz * 1000;
  figures["memClockRateKHz"] = gpu.memory_clock_mhz * 1000;
  return figures;
}

/// The other keys that cuDNN wants, with the values that data-centre GPUs share.
constexpr std::string_view kCommonFigures = R"({
  "warpSize": 32, "maxThreadsPerBlock": 1024, "maxThreadsPerSM": 2048, "maxCtasPerSM": 32,
  "maxBlockSize": [1024, 1024, 64], "maxGridSize": [2147483647, 65535, 65535],
  "regsPerBlock": 65536, "maxRegistersPerSM": 65536,
  "maxSharedMemoryPerBlock": 49152, "reservedSharedMemoryPerBlock": 1024,
  "supportCoopLaunch": 1, "isTccDriver": 0, "pciDeviceId": 0, "cudaDeviceId": 0})";

Json figures_named(const std::string& name) {
  for (const PublishedGpu& gpu : kPublished) {
    if (gpu.key == lower_case(name)) return figures_of(gpu);
  }
  if (!std::filesystem::is_regular_file(name)) {
    throw UsageError("--for-gpu takes h100, a100 or a file that describes a GPU, and '{}' is none of them", name);
  }
  constexpr size_t kLargestDescription = 1'000'000;
  Json figures = Json::parse(as_utf8(read_file(name, kLargestDescription)), nullptr, false);
  if (!figures.is_object()) throw UsageError("{} is no JSON object; docs/gpu.md shows a GPU's description", name);
  const Json example = figures_of(kPublished[0]);
  for (const auto& [key, value] : example.items()) {
    const Json given = figures.value(key, Json());
    if (value.is_string() ? given.is_string() : given.is_number_unsigned() && given.get<int64_t>() > 0) continue;
    throw UsageError("{} needs the key '{}', with a value such as {}", name, key, value.dump());
  }
  return figures;
}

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
