#include "backends/cuda/gpu_figures.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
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

}  // namespace

Json figures_named(const std::string& name) {
  for (const PublishedGpu& gpu : kPublished) {
    if (gpu.key == lower_case(name)) return figures_of(gpu);
  }
  if (!std::filesystem::is_regular_file(name)) {
    throw UsageError("--for-gpu takes h100, a100 or a file that describes a GPU, and '{}' is none of them", name);
  }
  constexpr size_t kLargestDescription = 1'000'000;
  Json figures = Json::parse(as_utf8(read_file(name, kLargestDescription)), nullptr, false);
  if (!figures.is_object()) throw UsageError("{} is not a JSON object; docs/gpu.md shows a GPU's description", name);
  const Json example = figures_of(kPublished[0]);
  for (const auto& [key, value] : example.items()) {
    const Json given = figures.value(key, Json());
    if (value.is_string() ? given.is_string() : given.is_number_unsigned() && given.get<int64_t>() > 0) continue;
    throw UsageError("{} needs the key '{}', with a value such as {}", name, key, value.dump());
  }
  return figures;
}

}  // namespace tbench::cuda
