#include "measure/slice.hpp"

#include <algorithm>
#include <utility>

namespace tbench {
namespace {

constexpr double kClockTolerance = 0.01;

}  // namespace

double Quota::share(const Slice& slice) const {
  return iterations ? static_cast<double>(slice.iterations) / static_cast<double>(*iterations) : slice.length / time;
}

double Standard::disturbance(const Slice& slice) const { return level.contention(slice.probe.ratio) + slice.lost; }

double Standard::lag(const Slice& slice) const {
  const double lag = clock ? 1 - slice.probe.clock / *clock : 0;
  return lag > kClockTolerance ? lag : 0;
}

std::vector<Slice> keep_best(std::span<Slice> slices, const Quota& quota, const Standard& standard) {
  std::vector<Slice*> ranking;
  ranking.reserve(slices.size());
  for (Slice& slice : slices) ranking.push_back(&slice);
  std::ranges::stable_sort(
      ranking, {}, [&](const Slice* slice) { return std::pair(standard.disturbance(*slice), standard.lag(*slice)); });

  double filled = 0;
  for (Slice* slice : ranking) {
    slice->kept = !Quota::is_full(filled);
    filled += quota.share(*slice);
  }
  std::vector<Slice> kept;
  std::ranges::copy_if(slices, std::back_inserter(kept), &Slice::kept);
  return kept;
}

Slice stitch(std::span<const Slice> segments) {
  Slice whole{.at = segments.front().at, .memory_pass = segments.back().memory_pass};
  for (const Slice& segment : segments) {
    whole.seconds += segment.seconds;
    whole.length += segment.length;
  }
  double kept = 0;
  for (const Slice& segment : segments) {
    const double weight = segment.length / whole.length;
    whole.probe.ratio += weight * segment.probe.ratio;
    whole.probe.clock += weight * segment.probe.clock;
    whole.lost += weight * segment.lost;
    whole.unwatched += weight * segment.unwatched;
    kept += segment.kept ? weight : 0;
  }
  whole.kept = kept > 0.5;
  return whole;
}

}  // namespace tbench
