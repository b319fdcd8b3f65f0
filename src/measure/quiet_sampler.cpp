#include "measure/quiet_sampler.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tbench {
namespace {

/// Segments run on without a probe until they have taken this many seconds.
constexpr double kSegmentsBetweenProbes = 0.001;
/// Of a long iteration's time. To wait for the last few segments would cost whole iterations more.
constexpr double kQuietEnough = 0.95;

/// Seconds without a quiet slice before trying another CPU. A move leaves the caches behind, so the more memory a case
/// has, the longer it stays.
constexpr double kShortestStay = 0.004;
constexpr double kLongestStay = 0.02;
constexpr double kPassesInAStay = 40;

/// A stretch that has had its share of the patience leaves the rest to the others, once this much of it is quiet: its
/// value stands on those slices.
constexpr double kQuietAtLeast = 1.0 / 3;

/// A value is that of the calmest slices, so it is enough if this share of them ran at the usual clock.
constexpr double kShareAtUsualClock = 0.2;
/// That clock may never come back, so a stretch waits for it only this many times its own length.
constexpr double kLongestWaitForClock = 5;

constexpr int kLeastTurns = 4;
constexpr int kRunsInATurn = 4;

}  // namespace

QuietSampler::QuietSampler(Runnable& runnable, Batcher& batcher, SliceWatch& watch, Latencies& latencies,
                           double patience)
    : patience(patience),
      runnable_(runnable),
      batcher_(batcher),
      watch_(watch),
      latencies_(latencies),
      witness_(watch.witness),
      standard_(watch.standard) {}

// Several threads may never be quiet together, as when a host has put two of them on one core, and would take that
// for the level.
void QuietSampler::learn_level(double seconds) {
  const double end = witness_.now() + seconds;
  for (int turn = 0; turn < kLeastTurns || (!standard_.level.is_confirmed() && witness_.now() < end); ++turn) {
    const std::vector<double> ratios = witness_.probe_alone(kRunsInATurn * QuietLevel::kRunLength);
    for (const double ratio : ratios) standard_.level.observe(ratio);
    witness_.move();
    if (ratios.empty() && turn >= kLeastTurns) return;
  }
}

void QuietSampler::begin_stretch(int64_t to_follow) {
  reserve_ = patience * static_cast<double>(to_follow) / static_cast<double>(to_follow + 1);
  last_quiet_ = witness_.now();
  watch_.probe();
}

TimedStretch QuietSampler::take(const Quota& quota, int64_t to_follow) {
  begin_stretch(to_follow);
  return runnable_.segments() > 1 && batcher_.pace() > kLongestWatched ? take_stitched(quota) : take_batches(quota);
}

std::vector<TimedStretch> QuietSampler::take_segments(int64_t iterations) {
  begin_stretch(0);
  return take_lanes(iterations);
}

TimedStretch QuietSampler::take_batches(const Quota& quota) {
  TimedStretch stretch;
  int64_t iterations = 0;
  double taken = 0, quiet = 0, at_usual_clock = 0;  // shares of the quota
  while (true) {
    const double deadline = witness_.now() + patience;
    begin_slice();
    Slice& slice = stretch.timed.emplace_back(batcher_.run(quota, iterations));
    end_slice({&slice, 1}, true);
    latencies_.add(slice, batcher_.singles(), &standard_.level);
    if (Quota::is_full(taken)) patience = deadline - witness_.now();

    iterations += slice.iterations;
    const double share = quota.share(slice);
    taken += share;
    if (disturbance_of(slice, standard_.level) == 0) {
      quiet += share;
      if (standard_.lag(slice) == 0 || slice.unwatched > 0) at_usual_clock += share;
    }
    if (Quota::is_full(taken) && patience_given(quiet) < slice.seconds) break;
    if (!Quota::is_full(quiet) || (at_usual_clock < kShareAtUsualClock && quiet < 1 + kLongestWaitForClock)) continue;
    quiet = quiet_share(stretch.timed, quota);  // the level may have fallen since they ran
    if (Quota::is_full(quiet)) break;
  }
  stretch.kept = keep_best(stretch.timed, quota, standard_);
  return stretch;
}

/// A long iteration is seldom quiet from end to end. So each segment keeps its own best runs.
std::vector<TimedStretch> QuietSampler::take_lanes(int64_t iterations) {
  const Quota each{.iterations = iterations};
  std::vector<Lane> lanes(runnable_.segments());
  for (int64_t done = 1; true; ++done) {
    const double deadline = witness_.now() + patience;
    run_in_segments(lanes);
    if (done > *each.iterations) patience = deadline - witness_.now();
    if (done < *each.iterations) continue;

    double quiet = 0, all = 0;
    for (const Lane& lane : lanes) {
      quiet += lane.back().length * std::min(1.0, quiet_share(lane, each));
      all += lane.back().length;
    }
    if (quiet >= kQuietEnough * all || patience_given(quiet / all) < batcher_.pace()) break;
  }

  std::vector<TimedStretch> stretches;
  for (Lane& lane : lanes) {
    Lane kept = keep_best(lane, each, standard_);
    stretches.push_back({std::move(lane), std::move(kept)});
  }
  return stretches;
}

TimedStretch QuietSampler::take_stitched(const Quota& quota) {
  const std::vector<TimedStretch> lanes =
      take_lanes(quota.iterations.value_or(std::llround(std::ceil(quota.time / batcher_.pace()))));
  const auto stitch_all = [&](Lane TimedStretch::* which) {
    std::vector<Slice> iterations((lanes.front().*which).size());
    std::vector<Slice> segments(lanes.size());
    for (size_t i = 0; i < iterations.size(); ++i) {
      std::ranges::transform(lanes, segments.begin(), [&](const TimedStretch& lane) { return (lane.*which)[i]; });
      iterations[i] = stitch(segments);
    }
    return iterations;
  };
  TimedStretch stretch{.timed = stitch_all(&TimedStretch::timed), .kept = stitch_all(&TimedStretch::kept)};
  for (const Slice& iteration : stretch.timed) latencies_.add(iteration, {&iteration.seconds, 1}, &standard_.level);
  return stretch;
}

void QuietSampler::run_in_segments(std::vector<Lane>& lanes) {
  for (size_t next = 0; next < lanes.size();) {
    std::vector<Slice> slices;
    begin_slice();
    for (double seconds = 0; seconds < kSegmentsBetweenProbes && next + slices.size() < lanes.size();) {
      const double at = witness_.now();
      const double taken = runnable_.run_segment(next + slices.size());
      slices.push_back({.at = at, .seconds = taken, .length = length_of(taken, 0)});
      seconds += taken;
    }
    end_slice(slices, next + slices.size() == lanes.size());
    for (const Slice& slice : slices) lanes[next++].push_back(slice);
  }
}

double QuietSampler::quiet_share(std::span<const Slice> slices, const Quota& quota) const {
  double share = 0;
  for (const Slice& slice : slices) share += disturbance_of(slice, standard_.level) == 0 ? quota.share(slice) : 0;
  return share;
}

double QuietSampler::patience_given(double quiet) const {
  return quiet < kQuietAtLeast ? patience : patience - reserve_;
}

void QuietSampler::begin_slice() {
  // A short slice is the cheapest way to wait, and keeps the caches warm. A long one is too dear to waste.
  while (batcher_.pace() > kLongestWatched && patience > 0 && !watch_.is_quiet()) {
    const double start = witness_.now();
    move_if_overdue();
    watch_.probe();
    patience -= witness_.now() - start;
  }
  watch_.begin();
}

void QuietSampler::end_slice(std::span<Slice> slices, bool ends_iteration) {
  watch_.end(slices, ends_iteration);
  if (disturbance_of(slices.front(), standard_.level) == 0) last_quiet_ = witness_.now();
  const bool resettles = std::exchange(has_moved_, false) && batcher_.pace() <= kLongestWatched;
  for (Slice& slice : slices) slice.resettles = resettles;
  move_if_overdue();
}

void QuietSampler::move_if_overdue() {
  const double stay = std::clamp(kPassesInAStay * watch_.latest_pass(), kShortestStay, kLongestStay);
  if (witness_.now() - last_quiet_ < stay) return;
  has_moved_ = witness_.move();
  last_quiet_ = witness_.now();
  watch_.probe();
}

}  // namespace tbench
