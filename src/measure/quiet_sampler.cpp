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
/// Reading the clocks costs a few microseconds, and a long slice can bear an interruption.
constexpr double kBearableLoss = 0.005;
constexpr double kBearableLossSeconds = 10e-6;

/// Seconds without a quiet slice before trying another CPU. A move leaves the caches behind, so the more memory a case
/// has, the longer it stays.
constexpr double kShortestStay = 0.004;
constexpr double kLongestStay = 0.02;
constexpr double kPassesInAStay = 40;

/// A stretch that has had its share of the patience leaves the rest to the others, once this much of it is quiet: its
/// value is a low quantile, and stands on those slices.
constexpr double kQuietAtLeast = 1.0 / 3;

/// A value is a low quantile, so it is enough if this share of the slices ran at the usual clock.
constexpr double kShareAtUsualClock = 0.2;
/// That clock may never come back, so a stretch waits for it only this many times its own length.
constexpr double kLongestWaitForClock = 5;

constexpr int kLeastTurns = 4;
constexpr int kRunsInATurn = 4;

}  // namespace

QuietSampler::QuietSampler(Runnable& runnable, Batcher& batcher, Witness& witness, Standard standard, double patience)
    : standard(std::move(standard)), patience(patience), runnable_(runnable), batcher_(batcher), witness_(witness) {
  for (int i = 0; i < QuietLevel::kRunLength; ++i) probe();
}

// Several threads may never be quiet together, as when a host has put two of them on one core, and would take that
// for the level.
void QuietSampler::learn_level(double seconds) {
  const double end = witness_.now() + seconds;
  for (int turn = 0; turn < kLeastTurns || (!standard.level.is_confirmed() && witness_.now() < end); ++turn) {
    const std::vector<double> ratios = witness_.probe_alone(kRunsInATurn * QuietLevel::kRunLength);
    for (const double ratio : ratios) standard.level.observe(ratio);
    witness_.move();
    if (ratios.empty() && turn >= kLeastTurns) return;
  }
}

Stretch QuietSampler::take(const Quota& quota, int64_t to_follow) {
  reserve_ = patience * static_cast<double>(to_follow) / static_cast<double>(to_follow + 1);
  last_quiet_ = witness_.now();
  probe();
  return runnable_.segments() > 1 && batcher_.pace() > kLongestWatched ? take_segments(quota) : take_batches(quota);
}

Stretch QuietSampler::take_batches(const Quota& quota) {
  Stretch stretch;
  int64_t iterations = 0;
  double taken = 0, quiet = 0, at_usual_clock = 0;  // shares of the quota
  while (true) {
    const double deadline = witness_.now() + patience;
    begin_slice();
    Slice& slice = stretch.timed.emplace_back(batcher_.run(quota, iterations));
    end_slice({&slice, 1}, true);
    if (Quota::is_full(taken)) patience = deadline - witness_.now();

    iterations += slice.iterations;
    const double share = quota.share(slice);
    taken += share;
    if (standard.disturbance(slice) == 0) {
      quiet += share;
      if (standard.lag(slice) == 0 || slice.unwatched > 0) at_usual_clock += share;
    }
    if (Quota::is_full(taken) && patience_given(quiet) < slice.seconds) break;
    if (!Quota::is_full(quiet) || (at_usual_clock < kShareAtUsualClock && quiet < 1 + kLongestWaitForClock)) continue;
    quiet = quiet_share(stretch.timed, quota);  // the level may have fallen since they ran
    if (Quota::is_full(quiet)) break;
  }
  stretch.kept = keep_best(stretch.timed, quota, standard);
  return stretch;
}

/// A long iteration is seldom quiet from end to end. So each segment keeps its own best runs, and those are stitched.
Stretch QuietSampler::take_segments(const Quota& quota) {
  const Quota each{.iterations = quota.iterations.value_or(std::llround(std::ceil(quota.time / batcher_.pace())))};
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

  const auto stitch_all = [](const std::vector<Lane>& lanes) {
    std::vector<Slice> iterations(lanes.front().size());
    std::vector<Slice> segments(lanes.size());
    for (size_t i = 0; i < iterations.size(); ++i) {
      std::ranges::transform(lanes, segments.begin(), [&](const Lane& lane) { return lane[i]; });
      iterations[i] = stitch(segments);
    }
    return iterations;
  };
  std::vector<Lane> kept(lanes.size());
  std::ranges::transform(lanes, kept.begin(), [&](Lane& lane) { return keep_best(lane, each, standard); });
  return {.timed = stitch_all(lanes), .kept = stitch_all(kept)};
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
  for (const Slice& slice : slices) share += standard.disturbance(slice) == 0 ? quota.share(slice) : 0;
  return share;
}

double QuietSampler::patience_given(double quiet) const {
  return quiet < kQuietAtLeast ? patience : patience - reserve_;
}

void QuietSampler::begin_slice() {
  // A short slice is the cheapest way to wait, and keeps the caches warm. A long one is too dear to waste.
  while (batcher_.pace() > kLongestWatched && patience > 0 && standard.level.contention(latest_.ratio) > 0) {
    const double start = witness_.now();
    move_if_overdue();
    probe();
    patience -= witness_.now() - start;
  }
  witness_.lost_time();
  slice_start_ = witness_.now();
}

void QuietSampler::end_slice(std::span<Slice> slices, bool ends_iteration) {
  const double length = witness_.now() - slice_start_;
  time_for_passes_ += length;  // so passes never take longer than the case itself
  if (ends_iteration && time_for_passes_ > 0) {
    const double start = witness_.now();
    slices.back().memory_pass = witness_.pass_over_memory();
    time_for_passes_ -= witness_.now() - start;
    latest_pass_ = slices.back().memory_pass.value_or(0);
  }
  const double lost = witness_.lost_time();
  const double lost_share =
      lost > kBearableLoss * length + kBearableLossSeconds ? lost / (witness_.now() - slice_start_) : 0;
  const Probe before = latest_;
  probe();

  for (Slice& slice : slices) {
    slice.probe = {std::max(before.ratio, latest_.ratio), std::min(before.clock, latest_.clock)};
    slice.lost = std::min(lost_share, 1.0);
    slice.unwatched = std::max(0.0, 1 - kLongestWatched / (length * (1 - slice.lost)));
  }
  if (standard.disturbance(slices.front()) == 0) last_quiet_ = witness_.now();
  move_if_overdue();
}

void QuietSampler::probe() {
  latest_ = witness_.probe();
  standard.level.observe(latest_.ratio);
}

void QuietSampler::move_if_overdue() {
  if (witness_.now() - last_quiet_ < std::clamp(kPassesInAStay * latest_pass_, kShortestStay, kLongestStay)) return;
  witness_.move();
  last_quiet_ = witness_.now();
  probe();
}

}  // namespace tbench
