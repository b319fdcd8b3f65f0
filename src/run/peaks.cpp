#include "run/peaks.hpp"

#include <algorithm>
#include <ctime>
#include <optional>

#include "backends/cpu/cpu_backend.hpp"
#include "machine/description.hpp"
#include "machine/machine_cache.hpp"
#include "machine/peak_rates.hpp"
#include "machine/topology.hpp"

namespace tbench {
namespace {

/// The best of all measurements so far. One of them may have met a busy machine, so they are taken again at growing
/// intervals: after a minute, four minutes, and so on up to a week.
struct CachedPeaks {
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
  const auto entry = read_cached<CachedPeaks>(name);
  const bool known = entry.peaks.gflops > 0 && entry.peaks.gbps > 0;
  if (source == PeakSource::cache_only) return known ? std::optional(entry.peaks) : std::nullopt;

  const int64_t now = std::time(nullptr);
  const bool due = !known || now < entry.measured_at || now - entry.measured_at >= entry.interval;
  if (source == PeakSource::cache_first && !due) return entry.peaks;
  // `tbench machine` is there to show the machine as it is now, so it gets the fresh figures.
  const Peaks fresh = measure_peaks(threads);
  const Peaks best = best_of(fresh, entry.peaks);
  write_cached(name, Json(CachedPeaks{best, now, std::clamp(std::min(entry.interval, kWeek) * 4, kMinute, kWeek)}));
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

}  // namespace

Params describe_machine_with_peaks(PeakSource source) {
  std::vector<Peaks> all;
  if (const auto one = peaks_for(1, source)) all.push_back(*one);
  if (const int threads = default_threads(); threads > 1) {
    if (const auto many = peaks_for(threads, source)) all.push_back(*many);
  }
  return describe_machine().with("libraries", library_versions()).with("peaks", all.empty() ? Json() : Json(all));
}

}  // namespace tbench
