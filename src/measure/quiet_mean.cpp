#include "measure/quiet_mean.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <span>

#include "stats/summary.hpp"

namespace tbench {
namespace {

/// A shared core at a low clock does not make a slice this many times as long as usual.
constexpr double kStall = 2.5;

constexpr double kCalmestShare = 0.2;
constexpr double kLikeCalm = 0.003;
/// What a quiet slice was seen to lose to strangers between its probes, when all of its neighbours were disturbed.
constexpr double kCostOfRestlessness = 0.08;
/// A time counts only up to this many times the tenth percentile in telling what the calmest slices gain, since they
/// are too few to have their share of the kernel's slow calls.
constexpr double kClearlySlow = 1.15;

std::vector<double> seconds_each(std::span<const Slice> slices) {
  std::vector<double> seconds(slices.size());
  std::ranges::transform(slices, seconds.begin(), &Slice::seconds_each);
  return seconds;
}

double mean_by_iteration(std::span<const Slice> slices, const auto& figure) {
  double sum = 0, iterations = 0;
  for (const Slice& slice : slices) {
    sum += std::invoke(figure, slice) * static_cast<double>(slice.iterations);
    iterations += static_cast<double>(slice.iterations);
  }
  return sum / iterations;
}

/// For each slice, the factor by which the memory was slower than for all; 1 unless they follow it.
std::function<double(const Slice&)> pace_of_memory(std::span<const Slice> slices) {
  if (!is_memory_bound(slices)) return [](const Slice&) { return 1.0; };
  std::vector<double> controls;
  for (const Slice& slice : slices) {
    if (slice.memory) controls.push_back(slice.memory->control);
  }
  // A kernel that evicts its tensors has a pass after few of its slices.
  if (2 * controls.size() < slices.size()) return [](const Slice&) { return 1.0; };
  return [usual = mean(controls)](const Slice& slice) { return slice.memory ? slice.memory->control / usual : 1; };
}

/// Even quiet slices differ in their clock, and in how near the disturbed ones are. This picks the calmest, and returns
/// the factor by which they were faster than all. That is never more than their witnesses explain, so on a steady
/// machine it is 1.
double pick_calmest(QuietMean& result) {
  const std::vector<Slice>& all = result.ordinary;
  const double highest = std::ranges::max(all, {}, [](const Slice& slice) { return slice.probe.clock; }).probe.clock;
  if (highest <= 0 || is_memory_bound(all)) {
    result.calmest = all;
    return 1;
  }
  const auto slowness = [&](const Slice& slice) {
    return highest / slice.probe.clock + kCostOfRestlessness * slice.restlessness;
  };
  std::vector<double> slownesses(all.size());
  std::ranges::transform(all, slownesses.begin(), slowness);
  const double most = quantile(std::move(slownesses), kCalmestShare) + kLikeCalm;
  std::ranges::copy_if(all, std::back_inserter(result.calmest),
                       [&](const Slice& one) { return slowness(one) <= most; });

  const double ceiling = kClearlySlow * quantile(seconds_each(all), 0.1);
  if (ceiling <= 0) return 1;
  const auto time = [&](const Slice& slice) { return std::min(slice.seconds_each(), ceiling); };
  const auto gain_in = [&](const auto& figure) {
    return mean_by_iteration(result.calmest, figure) / mean_by_iteration(all, figure);
  };
  return std::min(1.0, std::max(gain_in(time), gain_in(slowness)));
}

}  // namespace

QuietMean quiet_mean(const TimedStretch& stretch, const QuietLevel& level) {
  const std::vector<Slice> counted = least_disturbed(stretch.kept, level);
  const double stall = kStall * median(seconds_each(counted));
  const auto is_stall = [&](const Slice& slice) {
    return slice.running_seconds() > stall * static_cast<double>(slice.iterations);
  };
  QuietMean result;
  std::ranges::remove_copy_if(counted, std::back_inserter(result.ordinary), is_stall);
  const double usual = mean_by_iteration(result.ordinary, &Slice::seconds_each);

  // A long slice is the likeliest to lose its CPU, so the counted ones have too few stalls. These are taken from every
  // slice that began as quiet as they did, and the others among those stand in at the usual time.
  struct Entry {
    const Slice* slice;
    bool is_counted;
  };
  std::map<double, Entry> entries;
  double worst_start = 0;
  for (const Slice& slice : counted) {
    entries.try_emplace(slice.at, &slice, true);
    worst_start = std::max(worst_start, level.contention(slice.before));
  }
  for (const Slice& slice : stretch.timed) {
    if (slice.before.clock > 0 && level.contention(slice.before) <= worst_start)
      entries.try_emplace(slice.at, &slice, false);
  }
  const auto stalls = std::ranges::count_if(entries, [&](const auto& entry) { return is_stall(*entry.second.slice); });
  const double stands_for = static_cast<double>(entries.size() - stalls) / static_cast<double>(result.ordinary.size());

  const auto memory_pace = pace_of_memory(result.ordinary);
  double excess = 0;
  for (const auto& [at, entry] : entries) {
    const Slice& slice = *entry.slice;
    const auto iterations = static_cast<double>(slice.iterations);
    double more = entry.is_counted ? stands_for * (slice.seconds - usual * iterations * memory_pace(slice)) : 0;
    if (is_stall(slice)) excess += more = slice.running_seconds() - usual * iterations;
    result.deviations.push_back({iterations, more});
    result.iterations += iterations;
  }
  const double plain_mean = usual + excess / result.iterations;
  for (Deviation& one : result.deviations) {
    one.excess = plain_mean > 0 ? (one.excess - (plain_mean - usual) * one.iterations) / plain_mean : 0;
  }
  result.seconds = plain_mean * pick_calmest(result);
  return result;
}

}  // namespace tbench
