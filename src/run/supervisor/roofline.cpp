#include "run/supervisor/roofline.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "machine/peak_rates.hpp"
#include "run/gpu_peaks.hpp"

namespace tbench {
namespace {

/// Whether the CPU has instructions for the case's dtype that outrun the f32 peak.
bool outruns_f32(const Params& params, const Params& machine) {
  if (!params.has("dtype") || params.text("dtype") == "f32" || !machine.has("features")) return false;
  return std::ranges::any_of(machine.texts("features"), [](const std::string& feature) {
    return feature.ends_with("bf16") || feature.ends_with("fp16") || feature == "asimdhp";
  });
}

double bandwidth_for(const Peaks& peaks, int64_t bytes, bool cold) {
  const auto level = std::ranges::find_if(peaks.caches, [&](const CachePeak& cache) { return bytes <= cache.bytes; });
  return cold || level == peaks.caches.end() ? peaks.gbps : level->gbps;
}

bool has_value(const Params& params, std::string_view key, std::string_view value) {
  return params.has(key) && params.text(key) == value;
}

/// By the best peaks among the machine's cards of that model, so that a weak card does not set its own bar.
std::optional<double> least_seconds_on_gpu(const Result& result, const Params& machine) {
  const Work& work = result.work;
  if (!machine.has("gpu_peaks") || has_value(result.params, "feed", "copy")) return std::nullopt;
  const std::string dtype = result.params.text("dtype");
  if (dtype == "i8" || dtype == "f8") return std::nullopt;  // whose peaks are not measured
  double gflops = 0;
  double gbps = 0;
  int64_t cache_bytes = 0;
  for (const GpuPeaks& peaks : json_as<std::vector<GpuPeaks>>(machine.json().at("gpu_peaks"))) {
    if (peaks.name != work.device_name) continue;
    gflops = std::max(gflops, peaks.gflops_in(is_float(dtype_named(dtype)) ? dtype : "f32"));
    gbps = std::max(gbps, peaks.gbps);
    cache_bytes = machine.mappings("gpus").at(peaks.index).integer("l2_cache");
  }
  if (gflops == 0 || gbps == 0) return std::nullopt;
  const double computing = *work.needed_flops / gflops * 1e-9;
  const double moving = static_cast<double>(*work.needed_bytes) / gbps * 1e-9;
  const bool stays_in_cache = *work.needed_bytes <= cache_bytes && !has_value(result.params, "cache", "cold");
  if (moving > computing && stays_in_cache) return std::nullopt;  // whose rate is not measured
  return std::max(computing, moving);
}

std::optional<double> least_seconds_on_cpu(const Result& result, const Params& machine) {
  const Work& work = result.work;
  if (!work.threads || !machine.has("peaks")) return std::nullopt;
  const auto all = json_as<std::vector<Peaks>>(machine.json().at("peaks"));
  if (all.empty() || all.front().threads != 1) return std::nullopt;

  // Between one thread and all of them, a rate grows in step with the threads until it meets that of all.
  const auto threads = static_cast<double>(*work.threads);
  const bool cold = has_value(result.params, "cache", "cold");
  const double gflops = std::min(all.front().gflops * threads, all.back().gflops);
  const double gbps = std::min(bandwidth_for(all.front(), *work.needed_bytes / *work.threads, cold) * threads,
                               bandwidth_for(*work.threads == 1 ? all.front() : all.back(), *work.needed_bytes, cold));
  const double computing = *work.needed_flops / gflops * 1e-9;
  const double moving = static_cast<double>(*work.needed_bytes) / gbps * 1e-9;
  if (computing > moving && outruns_f32(result.params, machine)) return std::nullopt;
  return std::max(computing, moving);
}

}  // namespace

std::optional<double> least_seconds(const Result& result, const Params& machine) {
  const Work& work = result.work;
  if (work.placement.empty() || !work.needed_flops || !work.needed_bytes) return std::nullopt;
  return (work.placement.front().device.starts_with("cpu") ? least_seconds_on_cpu : least_seconds_on_gpu)(result,
                                                                                                          machine);
}

std::optional<double> roofline_share(const Result& result, const Params& machine) {
  const std::optional<double> seconds = seconds_per_iteration(result);
  const std::optional<double> least = least_seconds(result, machine);
  return seconds && least ? std::optional(*least / *seconds) : std::nullopt;
}

}  // namespace tbench
