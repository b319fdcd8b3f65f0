#include "measure/outcome.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "stats/summary.hpp"

namespace tbench {
namespace {

/// Part of the interface. What the witnesses miss only ever adds time, and a minimum would hang on a single slice.
constexpr double kValueQuantile = 0.1;
/// The value stands on the best slices; if this share of them was quiet, it was not disturbed.
constexpr double kEvidenceQuantile = 0.25;
/// On average over a long iteration, a kernel on a shared core was seen to lose up to twice as much as the probe.
constexpr double kCostOfContention = 2;
constexpr size_t kMostSamples = 100;

double microseconds_each(const Slice& slice) { return slice.seconds * 1e6 / static_cast<double>(slice.iterations); }

std::vector<double> each_of(std::span<const Slice> slices, const std::function<double(const Slice&)>& figure) {
  std::vector<double> figures(slices.size());
  std::ranges::transform(slices, figures.begin(), figure);
  return figures;
}

double sum_of(std::span<const Slice> slices, const std::function<double(const Slice&)>& figure) {
  double sum = 0;
  for (const Slice& slice : slices) sum += figure(slice);
  return sum;
}

std::vector<Slice> all_timed(std::span<const Stretch> stretches) {
  std::vector<Slice> all;
  for (const Stretch& stretch : stretches) all.insert(all.end(), stretch.timed.begin(), stretch.timed.end());
  return all;
}

/// How much slower than at its best the machine was, on average over the probes of the whole case.
double mean_slowdown(std::span<const Slice> timed, const QuietLevel& level) {
  const double best_clock = std::ranges::max(each_of(timed, [](const Slice& slice) { return slice.probe.clock; }));
  if (best_clock <= 0) return 0;
  return mean(each_of(timed, [&](const Slice& slice) {
    return 1 - slice.probe.clock / best_clock + kCostOfContention * level.contention(slice.probe.ratio);
  }));
}

/// Five digits are plenty for a plot, and halve the size of a results file.
double rounded(double value) {
  if (value <= 0) return 0;
  const double scale = std::pow(10.0, std::max(0.0, 4 - std::floor(std::log10(value))));
  return std::round(value * scale) / scale;
}

Samples samples_of(std::span<const Slice> timed) {
  Samples samples;
  const size_t count = std::min(timed.size(), kMostSamples);
  for (size_t i = 0; i < count; ++i) {
    const Slice& slice = timed[i * timed.size() / count];
    samples.at.push_back(rounded(slice.at - timed.front().at));
    samples.values.push_back(rounded(microseconds_each(slice)));
    samples.kept.push_back(slice.kept);
  }
  return samples;
}

}  // namespace

double value_of(std::span<const Slice> kept, Method method) {
  if (method == Method::quiet) return quantile(each_of(kept, microseconds_each), kValueQuantile);
  return sum_of(kept, &Slice::seconds) * 1e6 / sum_of(kept, &Slice::iterations);
}

Evidence evidence_of(std::span<const Slice> kept, const QuietLevel& level) {
  const auto contention = [&](const Slice& slice) { return level.contention(slice.probe.ratio); };
  const auto clock = [](const Slice& slice) { return slice.probe.clock; };
  Evidence evidence{.contention = quantile(each_of(kept, contention), kEvidenceQuantile),
                    .lost = quantile(each_of(kept, &Slice::lost), kEvidenceQuantile)};
  if (const double ghz = quantile(each_of(kept, clock), 1 - kValueQuantile); ghz > 0) evidence.clock = ghz;

  std::vector<double> passes;
  for (const Slice& slice : kept) {
    if (slice.memory_pass > 0) passes.push_back(*slice.memory_pass * 1e6);
  }
  if (!passes.empty()) {
    evidence.memory_pass = quantile(passes, kValueQuantile);
    evidence.memory_jitter = median(passes) / *evidence.memory_pass - 1;
    evidence.memory_share = std::min(1.0, *evidence.memory_pass / value_of(kept, Method::quiet));
  }
  return evidence;
}

Measurement measurement_of(std::span<const Stretch> stretches, Method method, const QuietLevel* level) {
  const std::vector<Slice> timed = all_timed(stretches);
  Measurement measurement{.method = method == Method::quiet ? "quiet" : "plain",
                          .plain_average = value_of(timed, Method::plain),
                          .samples = samples_of(timed)};
  const double slowdown = level != nullptr ? mean_slowdown(timed, *level) : 0;
  double set_aside = 0;
  for (const Stretch& stretch : stretches) {
    set_aside += sum_of(stretch.timed, &Slice::length) - sum_of(stretch.kept, &Slice::length);
    if (stretch.kept.empty()) continue;
    if (measurement.values.empty()) measurement.iterations = std::llround(sum_of(stretch.kept, &Slice::iterations));
    measurement.values.push_back(value_of(stretch.kept, method));
    if (level == nullptr) continue;
    measurement.evidence.push_back(evidence_of(stretch.kept, *level));
    measurement.evidence.back().crowding = share_lost({&stretch, 1});
    measurement.evidence.back().unseen = slowdown * mean(each_of(stretch.kept, &Slice::unwatched));
  }
  measurement.set_aside = std::max(0.0, set_aside / sum_of(timed, &Slice::length));
  return measurement;
}

double share_lost(std::span<const Stretch> stretches) {
  const std::vector<Slice> timed = all_timed(stretches);
  return sum_of(timed, [](const Slice& slice) { return slice.lost * slice.length; }) / sum_of(timed, &Slice::length);
}

}  // namespace tbench
