#include "measure/outcome.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "measure/noise/memory_evidence.hpp"
#include "measure/quiet_mean.hpp"
#include "stats/disturbance.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

/// The most that quiet slices were seen to lose to strangers between their probes, when all around were disturbed.
constexpr double kMostByRestlessness = 0.2;
/// Below this a warning would only be in the way.
constexpr double kNotableDisturbance = 1.05;
/// Slices in a repeat. With fewer, their scatter is just that of the repeats, and would excuse any drift.
constexpr size_t kFewestToTellChance = 4;
constexpr size_t kMostSamples = 100;

using Figure = std::function<double(const Slice&)>;

double microseconds_each(const Slice& slice) { return slice.seconds_each() * 1e6; }
double clock_of(const Slice& slice) { return slice.probe.clock; }

std::vector<double> each_of(std::span<const Slice> slices, const Figure& figure) {
  std::vector<double> figures(slices.size());
  std::ranges::transform(slices, figures.begin(), figure);
  return figures;
}

double sum_of(std::span<const Slice> slices, const Figure& figure) {
  double sum = 0;
  for (const Slice& slice : slices) sum += figure(slice);
  return sum;
}

double mean_over_time(std::span<const Slice> slices, const Figure& figure) {
  return sum_of(slices, [&](const Slice& one) { return figure(one) * one.length; }) / sum_of(slices, &Slice::length);
}

double mean_of_all(std::span<const Slice> slices) {
  return sum_of(slices, &Slice::seconds) * 1e6 / sum_of(slices, &Slice::iterations);
}

/// How much slower than at its best the machine was, on average over all probes.
double mean_slowdown(std::span<const Slice> timed, const QuietLevel& level) {
  const double best_clock = std::ranges::max(each_of(timed, clock_of));
  if (best_clock <= 0) return 0;
  return mean(each_of(
      timed, [&](const Slice& slice) { return 1 - slice.probe.clock / best_clock + level.slowdown(slice.probe); }));
}

/// Five digits are plenty for a plot, and halve the size of a results file.
double rounded(double value) {
  if (value <= 0) return 0;
  const double scale = std::pow(10.0, std::max(0.0, 4 - std::floor(std::log10(value))));
  return std::round(value * scale) / scale;
}

Samples samples_of(std::span<const Slice> timed, std::span<const Slice> counted) {
  std::set<double> counted_at;
  for (const Slice& slice : counted) counted_at.insert(slice.at);
  Samples samples;
  const size_t count = std::min(timed.size(), kMostSamples);
  for (size_t i = 0; i < count; ++i) {
    const Slice& slice = timed[i * timed.size() / count];
    samples.at.push_back(rounded(slice.at - timed.front().at));
    samples.values.push_back(rounded(microseconds_each(slice)));
    samples.kept.push_back(counted_at.contains(slice.at));
  }
  return samples;
}

Outcome plain_outcome(std::span<const Slice> slices, const QuietLevel* level) {
  Outcome outcome{mean_of_all(slices), sum_of(slices, &Slice::iterations)};
  if (level == nullptr) return outcome;
  Evidence& evidence = outcome.evidence;
  evidence.lost = evidence.crowding = share_lost(slices);
  evidence.unseen = mean_over_time(slices, [&](const Slice& slice) { return level->worst_slowdown(slice.probe); });
  if (const double ghz = mean_over_time(slices, clock_of); ghz > 0) evidence.clock = ghz;
  add_memory_evidence(evidence, slices);
  return outcome;
}

}  // namespace

Outcome outcome_of(const TimedStretch& stretch, Method method, const QuietLevel* level) {
  if (method == Method::plain) return plain_outcome(stretch.kept, level);
  const QuietMean quiet = quiet_mean(stretch, *level);
  Evidence evidence{
      .contention = mean_over_time(quiet.ordinary, [&](const Slice& slice) { return level->contention(slice.probe); }),
      .lost = share_lost(quiet.ordinary),
      .crowding = share_lost(stretch.timed),
      .unseen = mean_slowdown(stretch.timed, *level) * mean_over_time(quiet.ordinary, &Slice::unwatched) +
                kMostByRestlessness * mean_over_time(quiet.calmest, &Slice::restlessness)};
  if (const double ghz = mean_over_time(quiet.calmest, clock_of); ghz > 0) evidence.clock = ghz;
  add_memory_evidence(evidence, quiet.ordinary);
  if (!evidence.memory_pass) add_memory_evidence(evidence, stretch.timed);
  return {quiet.seconds * 1e6, quiet.iterations, evidence};
}

Outcome mean_outcome(std::span<const Outcome> outcomes) {
  Outcome whole;
  std::vector<Evidence> all, with_memory;
  for (const Outcome& outcome : outcomes) {
    whole.value += outcome.value * outcome.iterations;
    whole.iterations += outcome.iterations;
    all.push_back(outcome.evidence);
    if (outcome.evidence.memory_pass) with_memory.push_back(outcome.evidence);
  }
  whole.value /= whole.iterations;
  // A short stretch may have had no time for a pass over memory.
  const Evidence memory = mean_evidence(with_memory);
  whole.evidence = mean_evidence(all);
  whole.evidence.memory_pass = memory.memory_pass;
  whole.evidence.memory_control = memory.memory_control;
  whole.evidence.memory_share = memory.memory_share;
  return whole;
}

bool is_disturbed(const Evidence& evidence) {
  const Disturbance by = disturbance_between(evidence, evidence);
  return by.shared_core * by.lost_cpu > kNotableDisturbance;
}

double sampling_error_of(std::span<const TimedStretch> stretches, const QuietLevel& level, int64_t repeats) {
  const TimedStretch whole = joined(stretches);
  auto parts = static_cast<double>(repeats);
  // Where disturbed slices count for their stalls, repeats differ in size, and chance moves the smallest most.
  if (std::ranges::any_of(whole.timed, [](const Slice& slice) { return slice.quiet_stall.has_value(); })) {
    const double all = sum_of(whole.timed, &Slice::iterations);
    for (const TimedStretch& one : stretches) parts = std::max(parts, all / sum_of(one.timed, &Slice::iterations));
  }
  return sampling_error(quiet_mean(whole, level).deviations, static_cast<int>(std::lround(parts)));
}

std::optional<MemoryResponse> memory_response_of(std::span<const TimedStretch> stretches, const QuietLevel& level) {
  return memory_response(quiet_mean(joined(stretches), level).ordinary);
}

Measurement measurement_of(std::span<const TimedStretch> repeats, std::span<const Outcome> outcomes,
                           std::span<const Slice> spare, Method method, const QuietLevel* level) {
  const bool is_quiet = method == Method::quiet;
  TimedStretch all{.timed = {spare.begin(), spare.end()}};
  std::vector<double> tenth_percentiles;
  for (const TimedStretch& repeat : repeats) {
    append(all, {repeat.timed, is_quiet ? least_disturbed(repeat.kept, *level) : repeat.kept});
    tenth_percentiles.push_back(quantile(each_of(repeat.kept, microseconds_each), 0.1));
  }
  std::ranges::stable_sort(all.timed, {}, &Slice::at);

  Measurement measurement{
      .method = is_quiet ? "quiet" : "plain",
      .plain_average = mean_of_all(all.timed),
      .set_aside = std::max(0.0, 1 - sum_of(all.kept, &Slice::length) / sum_of(all.timed, &Slice::length)),
      .iterations = std::llround(sum_of(repeats.front().kept, &Slice::iterations)),
      .samples = samples_of(all.timed, all.kept)};
  if (level != nullptr) measurement.memory_response = memory_response_of(repeats, *level);
  if (is_quiet) measurement.tenth_percentile = mean(tenth_percentiles);
  if (is_quiet && all.kept.size() >= kFewestToTellChance * repeats.size()) {
    measurement.sampling_error = sampling_error_of(repeats, *level, std::ssize(repeats));
  }
  const double slope = measurement.memory_response.value_or(MemoryResponse()).slope;
  const double slowdown = is_quiet ? mean_slowdown(all.timed, *level) : 0;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    measurement.values.push_back(outcomes[i].value);
    if (level == nullptr) continue;
    Evidence& evidence = measurement.evidence.emplace_back(outcomes[i].evidence);
    evidence.memory_share = std::clamp(slope, evidence.memory_share, 1.0);
    // A repeat of one long iteration has two probes, so those of the whole case speak for it too.
    evidence.unseen = std::max(evidence.unseen, slowdown * mean_over_time(repeats[i].kept, &Slice::unwatched));
  }
  return measurement;
}

double share_lost(std::span<const Slice> timed) { return mean_over_time(timed, &Slice::lost); }

}  // namespace tbench
