#include "results/drift.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "results/units.hpp"
#include "results/verdict.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

constexpr size_t kLapsInAStretch = kFewestLapsForDrift / 2;
constexpr size_t kMostLaterStretches = 31;

LapStretch stretch_of(std::span<const Lap> laps, std::optional<double> start, bool higher_is_better) {
  std::vector<double> averages, undisturbed, clocks;
  for (const Lap& lap : laps) {
    averages.push_back(lap.average);
    undisturbed.push_back(higher_is_better ? lap.average * lap.disturbance : lap.average / lap.disturbance);
    if (lap.clock) clocks.push_back(*lap.clock);
  }
  LapStretch stretch{laps.front().at, median(std::move(averages))};
  if (!clocks.empty()) stretch.clock = median(std::move(clocks));
  if (!start) return stretch;
  const auto slowdown = [&](double average) { return (higher_is_better ? *start / average : average / *start) - 1; };
  stretch.slowdown = slowdown(stretch.average);
  stretch.least_slowdown = slowdown(median(std::move(undisturbed)));
  return stretch;
}

}  // namespace

std::vector<LapStretch> stretches_of(const Result& result) {
  const std::span<const Lap> laps = result.laps;
  const bool higher_is_better = result.better == Better::higher;
  const size_t first = laps.size() < kFewestLapsForDrift ? laps.size() : kLapsInAStretch;
  std::vector<LapStretch> stretches{stretch_of(laps.first(first), std::nullopt, higher_is_better)};
  const std::span<const Lap> later = laps.subspan(first);
  const size_t count = std::min(later.size() / kLapsInAStretch, kMostLaterStretches);
  for (size_t index = 0; index < count; ++index) {
    const size_t begin = index * later.size() / count;
    const size_t end = (index + 1) * later.size() / count;
    stretches.push_back(stretch_of(later.subspan(begin, end - begin), stretches.front().average, higher_is_better));
  }
  return stretches;
}

void gate_drift(Result& result) {
  if (!result.params.has("max_drift") || !was_measured(result)) return;
  if (result.laps.size() < kFewestLapsForDrift) {
    result.warnings.push_back(
        fmt::format("it takes {} laps to judge drift; give --for more time", kFewestLapsForDrift));
    return;
  }
  const double allowed = result.params.number("max_drift");
  const std::vector<LapStretch> stretches = stretches_of(result);
  const bool is_sure = exceeds(std::ranges::max(stretches, {}, &LapStretch::least_slowdown).least_slowdown, allowed);
  const LapStretch worst =
      std::ranges::max(stretches, {}, is_sure ? &LapStretch::least_slowdown : &LapStretch::slowdown);
  if (!exceeds(worst.slowdown, allowed)) return;

  std::string reason = fmt::format("after {} it took {} longer than at the start, and `max_drift` allows {}",
                                   clock_text(worst.at), percent_text(worst.slowdown), threshold_text(allowed));
  const std::optional<double> first_clock = stretches.front().clock;
  if (!is_sure) {
    reason += ": other programs may explain that; run it again on an idle machine";
  } else if (first_clock && worst.clock && *first_clock > *worst.clock * (1 + allowed / 2)) {
    reason +=
        fmt::format(": the clock fell from {:.2f} to {:.2f} GHz, as when a CPU throttles", *first_clock, *worst.clock);
  }
  miss_gate(result, Gate::drift, is_sure ? Status::fail : Status::noisy, std::move(reason));
}

}  // namespace tbench
