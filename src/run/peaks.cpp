#include "run/peaks.hpp"

#include <algorithm>
#include <ctime>

#include "backends/cpu/cpu_backend.hpp"
#include "machine/description.hpp"
#include "machine/notebook.hpp"
#include "machine/peak_rates.hpp"
#include "machine/topology.hpp"

namespace tbench {
namespace {

/// The best of all measurements so far. One of them may have met a busy machine, so they are taken again at growing
/// intervals: after a minute, four minutes, and so on up to a week.
struct PeaksNote {
  Peaks peaks;
  int64_t measured_at = 0;  ///< Unix time
  int64_t interval = 0;     ///< seconds

  static void fields(auto& self, auto&& field) {
    field("peaks", self.peaks);
    field("measured_at", self.measured_at);
    field("interval", self.interval);
  }
};

Peaks best_of(Peaks fresh, const Peaks& old) {
  if (fresh.caches.size() != old.caches.size()) return fresh;
  fresh.gflops = std::max(fresh.gflops, old.gflops);
  fresh.gbps = std::max(fresh.gbps, old.gbps);
  for (size_t i = 0; i < old.caches.size(); ++i)
    fresh.caches[i].gbps = std::max(fresh.caches[i].gbps, old.caches[i].gbps);
  return fresh;
}

std::optional<Peaks> peaks_for(int threads, PeakSource source) {
  constexpr int64_t kMinute = 60;
  constexpr int64_t kWeek = kMinute * 60 * 24 * 7;
  const std::string name = fmt::format("peaks-{}-threads", threads);
  const auto note = read_note<PeaksNote>(name);
  const bool known = note.peaks.gflops > 0 && note.peaks.gbps > 0;
  if (source == PeakSource::cache_only) return known ? std::optional(note.peaks) : std::nullopt;

  const int64_t now = std::time(nullptr);
  const bool due = !known || now < note.measured_at || now - note.measured_at >= note.interval;
  if (source == PeakSource::cache_first && !due) return note.peaks;
  // `tbench machine` is there to show the machine as it is now, so it gets the fresh figures.
  const Peaks fresh = measure_peaks(threads);
  const Peaks best = best_of(fresh, note.peaks);
  write_note(name, json_of(PeaksNote{best, now, std::clamp(std::min(note.interval, kWeek) * 4, kMinute, kWeek)}));
  return source == PeakSource::measure ? fresh : best;
}

Json library_versions() {
#ifdef __clang__
  const std::string compiler = __VERSION__;
#else
  const std::string compiler = "GCC " __VERSION__;
#endif
  return {{"oneDNN", cpu::onednn_version()},
          {"Highway", cpu::highway_version()},
          {"hwloc", hwloc_version()},
          {"compiler", compiler}};
}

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

Params describe_machine_with_peaks(PeakSource source) {
  std::vector<Peaks> all;
  if (const auto one = peaks_for(1, source)) all.push_back(*one);
  if (const int threads = default_threads(); threads > 1) {
    if (const auto many = peaks_for(threads, source)) all.push_back(*many);
  }
  return describe_machine().with("libraries", library_versions()).with("peaks", all.empty() ? Json() : json_of(all));
}

std::optional<double> roofline_share(const Result& result, const Params& machine) {
  const Work& work = result.work;
  const std::optional<double> seconds = seconds_per_iteration(result);
  const bool on_cpu = !work.placement.empty() && work.placement.front().device.starts_with("cpu");
  if (!seconds || !on_cpu || !work.flops || !work.bytes || !work.threads || !machine.has("peaks")) return std::nullopt;
  const auto all = json_as<std::vector<Peaks>>(machine.json().at("peaks"));
  if (all.empty() || all.front().threads != 1) return std::nullopt;

  // Between one thread and all of them, a rate grows in step with the threads until it meets that of all.
  const auto threads = static_cast<double>(*work.threads);
  const bool cold = result.params.has("cache") && result.params.text("cache") == "cold";
  const double gflops = std::min(all.front().gflops * threads, all.back().gflops);
  const double gbps = std::min(bandwidth_for(all.front(), *work.bytes / *work.threads, cold) * threads,
                               bandwidth_for(*work.threads == 1 ? all.front() : all.back(), *work.bytes, cold));
  const double computing = *work.flops / gflops * 1e-9;
  const double moving = static_cast<double>(*work.bytes) / gbps * 1e-9;
  if (computing > moving && outruns_f32(result.params, machine)) return std::nullopt;
  return std::max(computing, moving) / *seconds;
}

}  // namespace tbench
