#include "measure/slice.hpp"

#include <algorithm>
#include <utility>

#include "stats/summary.hpp"

namespace tbench {
namespace {

constexpr double kClockTolerance = 0.01;
/// Ranks a slice that resettles behind the quiet ones, and ahead of those on a shared core.
constexpr double kResettling = 0.01;
constexpr double kLeastShareCounted = 0.1;
/// A kernel that waits for memory scatters widely, and loses less to a shared core.
constexpr double kLeastShareInMemory = 0.5;
/// A kernel that takes under this many passes over its memory follows that.
constexpr double kMemoryBoundPasses = 2;
constexpr double kLikeDisturbance = 0.005;
/// On either side.
constexpr size_t kNeighbours = 4;

void note_restlessness(std::span<Slice> slices, const QuietLevel& level) {
  for (size_t i = 0; i < slices.size(); ++i) {
    const size_t first = i - std::min(i, kNeighbours);
    const auto around = slices.subspan(first, std::min(slices.size(), i + kNeighbours + 1) - first);
    const auto shared =
        std::ranges::count_if(around, [&](const Slice& one) { return level.contention(one.probe) > 0; });
    slices[i].restlessness = static_cast<double>(shared) / (2 * kNeighbours + 1);
  }
}

}  // namespace

double Quota::share(const Slice& slice) const {
  return iterations ? static_cast<double>(slice.iterations) / static_cast<double>(*iterations) : slice.length / time;
}

double disturbance_of(const Slice& slice, const QuietLevel& level) {
  return level.contention(slice.probe) + slice.lost + (slice.resettles ? kResettling : 0);
}

double Standard::lag(const Slice& slice) const {
  const double lag = clock ? 1 - slice.probe.clock / *clock : 0;
  return lag > kClockTolerance ? lag : 0;
}

std::vector<Slice> keep_best(std::span<Slice> slices, const Quota& quota, const Standard& standard) {
  note_restlessness(slices, standard.level);
  std::vector<Slice*> ranking;
  ranking.reserve(slices.size());
  for (Slice& slice : slices) ranking.push_back(&slice);
  std::ranges::stable_sort(ranking, {}, [&](const Slice* slice) {
    return std::pair(disturbance_of(*slice, standard.level), standard.lag(*slice));
  });

  double filled = 0;
  for (Slice* slice : ranking) {
    slice->kept = !Quota::is_full(filled);
    filled += quota.share(*slice);
  }
  std::vector<Slice> kept;
  std::ranges::copy_if(slices, std::back_inserter(kept), &Slice::kept);
  return kept;
}

bool is_memory_bound(std::span<const Slice> slices) {
  std::vector<double> passes;
  for (const Slice& slice : slices) {
    if (slice.memory) passes.push_back(slice.seconds_each() / slice.memory->control);
  }
  return !passes.empty() && median(std::move(passes)) < kMemoryBoundPasses;
}

double least_share_counted(std::span<const Slice> kept) {
  return is_memory_bound(kept) ? kLeastShareInMemory : kLeastShareCounted;
}

std::vector<Slice> least_disturbed(std::span<const Slice> kept, const QuietLevel& level) {
  const auto disturbance = [&](const Slice& slice) { return disturbance_of(slice, level); };
  std::vector<double> all(kept.size());
  std::ranges::transform(kept, all.begin(), disturbance);
  const double most = quantile(std::move(all), least_share_counted(kept)) + kLikeDisturbance;
  std::vector<Slice> least;
  std::ranges::copy_if(kept, std::back_inserter(least), [&](const Slice& slice) { return disturbance(slice) <= most; });
  return least;
}

void append(TimedStretch& stretch, const TimedStretch& more) {
  stretch.timed.insert(stretch.timed.end(), more.timed.begin(), more.timed.end());
  stretch.kept.insert(stretch.kept.end(), more.kept.begin(), more.kept.end());
}

TimedStretch joined(std::span<const TimedStretch> stretches) {
  TimedStretch whole;
  for (const TimedStretch& stretch : stretches) append(whole, stretch);
  return whole;
}

std::vector<TimedStretch> divide(const TimedStretch& whole, size_t count) {
  size_t iterations = 0;
  for (const Slice& slice : whole.kept) iterations += slice.iterations;
  std::vector<TimedStretch> parts(1);
  size_t done = 0, left = whole.kept.size();
  for (const Slice& slice : whole.kept) {
    const bool is_full = done * count >= iterations * parts.size() || left == count - parts.size();
    if (is_full && done > 0) parts.emplace_back();
    parts.back().kept.push_back(slice);
    done += slice.iterations;
    --left;
  }
  size_t part = 0;
  for (const Slice& slice : whole.timed) {
    while (part + 1 < parts.size() && slice.at >= parts[part + 1].kept.front().at) ++part;
    parts[part].timed.push_back(slice);
  }
  return parts;
}

Slice stitch(std::span<const Slice> segments) {
  Slice whole{.at = segments.front().at, .memory = segments.back().memory};
  for (const Slice& segment : segments) {
    whole.seconds += segment.seconds;
    whole.length += segment.length;
  }
  double kept = 0;
  for (const Slice& segment : segments) {
    const double weight = segment.length / whole.length;
    whole.probe.ratio += weight * segment.probe.ratio;
    whole.probe.clock += weight * segment.probe.clock;
    whole.probe.multiply_adds += weight * segment.probe.multiply_adds;
    whole.lost += weight * segment.lost;
    whole.lost_by_all += weight * segment.lost_by_all;
    whole.restlessness += weight * segment.restlessness;
    whole.unwatched += weight * segment.unwatched;
    kept += segment.kept ? weight : 0;
  }
  whole.kept = kept > 0.5;
  return whole;
}

}  // namespace tbench
