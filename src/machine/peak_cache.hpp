#pragma once

#include <algorithm>
#include <ctime>
#include <optional>

#include "machine/machine_cache.hpp"

namespace tbench {

enum class PeakSource {
  cache_only,   ///< measures nothing, as for a plan or a run of commands
  cache_first,  ///< measures what the cache lacks, or has had for long
  measure,
};

/// The best of all measurements so far. One of them may have met a busy machine, so they are taken again at growing
/// intervals, up to a week.
template <class Rates>
struct CachedPeaks {
  Rates peaks;
  int64_t measured_at = 0;  ///< Unix time
  int64_t interval = 0;     ///< seconds

  static void fields(auto& self, auto&& field) {
    field("peaks", self.peaks);
    field("measured_at", self.measured_at);
    field("interval", self.interval);
  }
};

/// `Rates` has `is_known()`, and `best_of(fresh, old)` takes two. `first_interval` is in seconds.
template <class Rates>
std::optional<Rates> cached_peaks(std::string_view name, PeakSource source, int64_t first_interval,
                                  const auto& measure) {
  constexpr int64_t kWeek = int64_t{60} * 60 * 24 * 7;
  const auto entry = read_cached<CachedPeaks<Rates>>(name);
  const bool known = entry.peaks.is_known();
  if (source == PeakSource::cache_only) return known ? std::optional(entry.peaks) : std::nullopt;

  const int64_t now = std::time(nullptr);
  const bool due = !known || now < entry.measured_at || now - entry.measured_at >= entry.interval;
  if (source == PeakSource::cache_first && !due) return entry.peaks;
  // `tbench machine` is there to show the machine as it is now, so it gets the fresh figures.
  const Rates fresh = measure();
  const Rates best = best_of(fresh, entry.peaks);
  const int64_t interval = std::clamp(std::min(entry.interval, kWeek) * 4, first_interval, kWeek);
  write_cached(name, Json(CachedPeaks<Rates>{best, now, interval}));
  return source == PeakSource::measure ? fresh : best;
}

}  // namespace tbench
