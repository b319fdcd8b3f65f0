#include "run/supervisor/roofline.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "machine/peak_rates.hpp"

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

}  // namespace

std::optional<double> roofline_share(const Result& result, const Params& machine) {
  const Work& work = result.work;
  const std::optional<double> seconds = seconds_per_iteration(result);
  const bool on_cpu = !work.placement.empty() && work.placement.front().device.starts_with("cpu");
  if (!seconds || !on_cpu || !work.needed_flops || !work.needed_bytes || !work.threads || !machine.has("peaks"))
    return std::nullopt;
  const auto all = json_as<std::vector<Peaks>>(machine.json().at("peaks"));
  if (all.empty() || all.front().threads != 1) return std::nullopt;

  // Between one thread and all of them, a rate grows in step with the threads until it meets that of all.
  const auto threads = static_cast<double>(*work.threads);
  const bool cold = result.params.has("cache") && result.params.text("cache") == "cold";
  const double gflops = std::min(all.front().gflops * threads, all.back().gflops);
  const double gbps = std::min(bandwidth_for(all.front(), *work.needed_bytes / *work.threads, cold) * threads,
                               bandwidth_for(*work.threads == 1 ? all.front() : all.back(), *work.needed_bytes, cold));
  const double computing = *work.needed_flops / gflops * 1e-9;
  const double moving = static_cast<double>(*work.needed_bytes) / gbps * 1e-9;
  if (computing > moving && outruns_f32(result.params, machine)) return std::nullopt;
  return std::max(computing, moving) / *seconds;
}

}  // namespace tbench
