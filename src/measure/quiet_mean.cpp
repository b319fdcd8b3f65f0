#include "measure/quiet_mean.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <span>

#include "stats/summary.hpp"

namespace tbench {
namespace {

/// A shared core at a low clock does not make a slice this many times as long as usual.
constexpr double kStall = 2.5;

/// A stall in a slice of this many times the usual length can be told on a shared core too.
constexpr double kPlainStall = 2 * kStall;
/// Stalls are of one kind if this share of them add between these multiples of the typical one's time.
constexpr double kShareOfOneKind = 0.9;
constexpr double kLeastOfAKind = 0.8;
constexpr double kMostOfAKind = 2;
constexpr size_t kFewestToTellAKind = 3;
/// The standard error of a stall's cost in one repeat, as a share of it, above which it cannot stand for others.
constexpr double kBearableCostError = 0.015;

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

/// Seconds for an iteration.
struct Pace {
  double usual = 0;
  double of_a_stall = 0;

  bool is_stall(const Slice& slice) const {
    return slice.running_seconds() > of_a_stall * static_cast<double>(slice.iterations);
  }
  double excess(const Slice& slice) const {
    return slice.running_seconds() - usual * static_cast<double>(slice.iterations);
  }
  std::vector<Slice> ordinary_among(std::span<const Slice> slices) const {
    std::vector<Slice> ordinary;
    std::ranges::remove_copy_if(slices, std::back_inserter(ordinary), [&](const Slice& one) { return is_stall(one); });
    return ordinary;
  }
};

/// A slice whose iterations the mean is over.
struct Entry {
  const Slice* slice;
  bool is_counted = false;
  std::optional<double> stall;  ///< seconds that it adds
};
using Entries = std::map<double, Entry>;  ///< by their start

/// A long slice is the likeliest to lose its CPU, so the counted ones have too few stalls. These are taken from every
/// slice that began as quiet as they did, and the others among those stand in at the usual time.
Entries quiet_starts(std::span<const Slice> counted, std::span<const Slice> timed, const QuietLevel& level, Pace pace) {
  Entries entries;
  const auto add = [&](const Slice& slice, bool is_counted) {
    entries.try_emplace(slice.at, &slice, is_counted,
                        pace.is_stall(slice) ? std::optional(pace.excess(slice)) : std::nullopt);
  };
  double worst_start = 0;
  for (const Slice& slice : counted) {
    add(slice, true);
    worst_start = std::max(worst_start, level.contention(slice.before));
  }
  for (const Slice& slice : timed) {
    if (slice.before.clock > 0 && level.contention(slice.before) <= worst_start) add(slice, false);
  }
  return entries;
}

Pace pace_of(std::span<const Slice> counted) {
  Pace pace{.of_a_stall = kStall * median(seconds_each(counted))};
  pace.usual = mean_by_iteration(pace.ordinary_among(counted), &Slice::seconds_each);
  return pace;
}

/// What the quiet stalls cost, by their start. Empty unless all stalls are long and alike.
std::map<double, double> costs_of_alike_stalls(std::span<const Slice> timed, size_t repeats, const QuietLevel& level,
                                               Pace pace) {
  std::map<double, double> by_start;
  std::vector<double> costs, lengths;
  for (const Slice& slice : timed) {
    if (!pace.is_stall(slice) || disturbance_of(slice, level) > 0) continue;
    costs.push_back(by_start[slice.at] = pace.excess(slice));
    lengths.push_back(slice.seconds_each());
  }
  if (costs.size() < kFewestToTellAKind || median(lengths) < kPlainStall * pace.usual) return {};
  const double in_a_repeat = static_cast<double>(costs.size()) / static_cast<double>(repeats);
  if (standard_deviation(costs) > kBearableCostError * mean(costs) * std::sqrt(in_a_repeat)) return {};

  const auto is_alike = [typical = median(costs)](double cost) {
    return cost >= kLeastOfAKind * typical && cost <= kMostOfAKind * typical;
  };
  double stalls = 0, alike = 0;
  for (const Slice& slice : timed) {
    if (!pace.is_stall(slice)) continue;
    stalls += 1;
    alike += is_alike(pace.excess(slice)) ? 1 : 0;
  }
  if (!std::ranges::all_of(costs, is_alike) || alike < kShareOfOneKind * stalls) return {};
  return by_start;
}

}  // namespace

void note_alike_stalls(std::span<TimedStretch> repeats, const QuietLevel& level) {
  const TimedStretch whole = joined(repeats);
  const Pace pace = pace_of(least_disturbed(whole.kept, level));
  const auto costs = costs_of_alike_stalls(whole.timed, repeats.size(), level, pace);
  for (TimedStretch& repeat : repeats) {
    for (Slice& slice : repeat.timed) {
      slice.quiet_stall.reset();
      if (costs.empty() || slice.before.clock <= 0) continue;
      // A neighbour's cost and not their mean, so that stalls which grow still show in the repeats.
      const auto next = costs.lower_bound(slice.at);
      const double cost = (next == costs.end() ? std::prev(next) : next)->second;
      slice.quiet_stall = pace.is_stall(slice) && pace.excess(slice) >= cost / kMostOfAKind ? cost : 0;
    }
  }
}

QuietMean quiet_mean(const TimedStretch& stretch, const QuietLevel& level) {
  const std::vector<Slice> counted = least_disturbed(stretch.kept, level);
  const Pace pace = pace_of(counted);
  const double usual = pace.usual;
  QuietMean result{.ordinary = pace.ordinary_among(counted)};

  Entries entries = quiet_starts(counted, stretch.timed, level, pace);
  for (const Slice& slice : stretch.timed) {
    if (!slice.quiet_stall) continue;
    entries.try_emplace(slice.at, &slice, false, *slice.quiet_stall > 0 ? slice.quiet_stall : std::nullopt);
  }
  const auto without_stall = std::ranges::count_if(entries, [](const auto& entry) { return !entry.second.stall; });
  const double stands_for = static_cast<double>(without_stall) / static_cast<double>(result.ordinary.size());

  const auto memory_pace = pace_of_memory(result.ordinary);
  double excess = 0;
  for (const auto& [at, entry] : entries) {
    const Slice& slice = *entry.slice;
    const auto iterations = static_cast<double>(slice.iterations);
    double more = entry.is_counted ? stands_for * (slice.seconds - usual * iterations * memory_pace(slice)) : 0;
    if (entry.stall) excess += more = *entry.stall;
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
