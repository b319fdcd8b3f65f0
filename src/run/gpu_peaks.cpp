#include "run/gpu_peaks.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "backends/cuda/cuda_loader.hpp"
#include "base/error.hpp"
#include "graph/builder.hpp"
#include "workloads/layers.hpp"

namespace tbench {
namespace {

/// The share of a GPU's memory that measuring takes at most.
constexpr int64_t kShareOfMemory = 64;

/// Of one iteration.
double least_seconds_of(const Graph& graph, int index) {
  constexpr int kBursts = 8;
  constexpr int64_t kIterations = 3;
  const auto executable = cuda::compile(graph, {.device_index = index});
  executable->allocate();
  executable->load([&](TensorId source) {
    const HostTensor zeros(graph.tensors[source].dtype, graph.tensors[source].shape);
    std::ranges::fill(zeros.bytes(), std::byte{0});
    return zeros;
  });
  double least = INFINITY;
  for (int burst = 0; burst < kBursts; ++burst) least = std::min(least, executable->run(kIterations) / kIterations);
  return least;
}

double product_gflops(int index, int64_t bytes, DType dtype) {
  int64_t size = 8192;
  while (3 * size * size * size_of(DType::f32) > bytes) size /= 2;
  Graph graph{.dtype = dtype};
  const std::vector<TensorId> factors{add_input(graph, "a", {size, size}), add_input(graph, "b", {size, size})};
  // With b transposed both factors run along the sum, which is the form that cuBLASLt's best kernels take.
  graph.outputs = {
      apply(graph, "product", "matmul", factors, Params(Json{{"transpose_a", false}, {"transpose_b", true}}))};
  return cost_of(graph).flops / least_seconds_of(graph, index) / 1e9;
}

double copy_gbps(int index, int64_t bytes) {
  Graph graph;
  graph.outputs = {apply(graph, "copy", "copy", {add_input(graph, "x", {bytes / 2 / size_of(DType::f32)})})};
  return cost_of(graph).bytes / least_seconds_of(graph, index) / 1e9;
}

GpuPeaks measure_gpu(const Params& gpu) {
  const int index = gpu.integer("index");
  const int64_t bytes = gpu.integer("memory") / kShareOfMemory;
  GpuPeaks peaks{.gbps = copy_gbps(index, bytes)};
  for (const DType dtype : {DType::f32, DType::tf32, DType::f16, DType::bf16}) {
    try {
      peaks.products.push_back({std::string(name_of(dtype)), product_gflops(index, bytes, dtype)});
    } catch (const Unsupported&) {
      continue;  // an older GPU lacks this dtype, and so has no case in it either
    }
  }
  return peaks;
}

}  // namespace

double GpuPeaks::gflops_in(std::string_view dtype) const {
  const auto found = std::ranges::find(products, dtype, &OfDType::dtype);
  return found != products.end() ? found->gflops : 0;
}

GpuPeaks best_of(GpuPeaks fresh, const GpuPeaks& old) {
  for (auto& [dtype, gflops] : fresh.products) gflops = std::max(gflops, old.gflops_in(dtype));
  fresh.gbps = std::max(fresh.gbps, old.gbps);
  return fresh;
}

std::vector<GpuPeaks> peaks_of_gpus(std::span<const int64_t> used, PeakSource source) {
  constexpr int64_t kHour = 3600;
  std::vector<GpuPeaks> all;
  for (const Params& gpu : cuda::describe_gpus().mappings("gpus")) {
    const bool is_used = std::ranges::count(used, gpu.integer("index")) > 0;
    std::optional<GpuPeaks> peaks;
    try {
      peaks = cached_peaks<GpuPeaks>("peaks-" + gpu.text("uuid"), is_used ? source : PeakSource::cache_only, kHour,
                                     [&] { return measure_gpu(gpu); });
    } catch (const Error& error) {
      peaks = {.why_unknown = error.what()};
    }
    if (!peaks) continue;
    peaks->index = gpu.integer("index");
    peaks->name = gpu.text("name");
    all.push_back(std::move(*peaks));
  }
  return all;
}

}  // namespace tbench
