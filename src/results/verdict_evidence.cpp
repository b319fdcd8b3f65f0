#include "results/verdict_evidence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "results/units.hpp"
#include "stats/disturbance.hpp"

namespace tbench {
namespace {

/// A trifle must not excuse a case merely because that was close to its threshold already.
constexpr double kLeastShareExplained = 0.25;

/// Without its CPU for more of the time than this, a repeat says nothing of the code: even its whole slices start cold,
/// and a team can wait a turn of the scheduler at each barrier, which is a thousand times what a small kernel takes.
constexpr double kStarved = 1.0 / 3;

/// Chance parts two of a few repeats by more than this many sampling errors about once in a hundred.
constexpr double kErrorsByChance = 4;
constexpr double kJittersInATail = 3;

std::string shared_cpu_cause(const Evidence& repeat) {
  return fmt::format(
      "the CPU was shared, and other programs took {:.0f}% of a repeat; stop the other work, or pick idle "
      "`cpus`",
      std::max(repeat.lost, repeat.crowding) * 100);
}

std::string chief_cause(const Evidence& slower, const Evidence& faster) {
  const Disturbance by = disturbance_between(slower, faster);
  if (by.shared_gpu > 1) return "another process had the GPU open; stop it, or pick an idle GPU";
  const double chief =
      std::max({by.lost_cpu, by.crowding, by.shared_core, by.unseen, by.clock, by.memory, by.memory_jitter});
  if (chief == by.lost_cpu || chief == by.crowding) return shared_cpu_cause(slower);
  if (chief == by.shared_core) {
    return fmt::format(
        "the core was shared, and tbench's noise probe ran {:.0f}% slower than usual; run it again, or raise "
        "`patience`",
        slower.contention * 100);
  }
  if (chief == by.unseen) {
    return fmt::format(
        "a busy machine may have slowed a repeat by {:.1f}%; run it again, on a quieter "
        "one if you can",
        slower.unseen * 100);
  }
  if (chief == by.clock) {
    return fmt::format("the CPU's clock moved from {:.2f} to {:.2f} GHz; run it again, or fix the frequency",
                       *faster.clock, *slower.clock);
  }
  const double moved = chief == by.memory ? memory_slowdown(slower, faster) : slower.memory_jitter;
  return fmt::format(
      "memory speed varied by {:.0f}%, as it does when other programs use the shared cache or memory; "
      "run it again, or compare with `versus`",
      moved * 100);
}

bool has_barriers(const Result& result) { return result.work.threads > 1 || result.execution.ranks.size() > 1; }

bool is_witnessed(const Measurement& measurement) { return measurement.evidence.size() == measurement.values.size(); }

}  // namespace

std::optional<std::string> excuse_for_spread(const Result& result) {
  if (!is_witnessed(result.measurement)) return std::nullopt;
  const std::vector<double>& values = result.measurement.values;
  const std::vector<Evidence>& evidence = result.measurement.evidence;
  const bool lower_is_faster = result.better == Better::lower;

  const double by_chance = 1 + kErrorsByChance * result.measurement.sampling_error.value_or(0);

  // What is left of the gap between two repeats once the machine's part is taken off the slower one.
  const auto unexplained = [&](size_t slower, size_t faster) {
    if (evidence[slower].crowding > kStarved) return -std::numeric_limits<double>::infinity();
    const double factor = disturbance_between(evidence[slower], evidence[faster]).total() * by_chance;
    return lower_is_faster ? values[slower] / factor - values[faster] : values[faster] - values[slower] * factor;
  };
  size_t fastest = std::ranges::min_element(values) - values.begin();
  size_t slowest = std::ranges::max_element(values) - values.begin();
  if (!lower_is_faster) std::swap(fastest, slowest);

  const double gap = *result.maximum - *result.minimum;
  if (unexplained(slowest, fastest) > (1 - kLeastShareExplained) * gap) return std::nullopt;
  for (size_t i = 0; i < values.size(); ++i) {
    const double left = std::max(unexplained(i, fastest), unexplained(slowest, i));
    if (left > *result.threshold * *result.average) return std::nullopt;
  }
  if (evidence[slowest].crowding > kStarved) return shared_cpu_cause(evidence[slowest]);
  if (by_chance > disturbance_between(evidence[slowest], evidence[fastest]).total()) {
    return fmt::format("the iterations scatter so much that chance alone moves a repeat by {:.1f}%; raise `{}`",
                       *result.measurement.sampling_error * 100,
                       result.params.has("iterations") ? "iterations" : "time");
  }
  return chief_cause(evidence[slowest], evidence[fastest]);
}

std::optional<std::string> excuse_for_slowness(const Result& result, double factor) {
  if (!is_witnessed(result.measurement)) return std::nullopt;
  const std::vector<Evidence>& evidence = result.measurement.evidence;
  const Evidence& most_lost = *std::ranges::max_element(evidence, {}, &Evidence::lost);
  if (has_barriers(result) && most_lost.lost > kStarved) return shared_cpu_cause(most_lost);

  const auto disturbance = [](const Evidence& repeat) { return disturbance_between(repeat, {}).total(); };
  double sum = 0;
  for (const Evidence& repeat : evidence) sum += disturbance(repeat);
  if (sum / static_cast<double>(evidence.size()) < factor) return std::nullopt;
  return chief_cause(std::ranges::max(evidence, {}, disturbance), {});
}

std::optional<std::string> excuse_for_latency(const Result& result, const Percentile& percentile, double bound) {
  const Measurement& measurement = result.measurement;
  if (!is_witnessed(measurement) || !measurement.least_latency) return std::nullopt;
  const Evidence& most_lost = *std::ranges::max_element(measurement.evidence, {}, &Evidence::crowding);
  if (has_barriers(result) && most_lost.crowding > kStarved) return shared_cpu_cause(most_lost);

  // Others' use of the shared cache slows single iterations too, and no probe sees it.
  const double least = ((*measurement.least_latency).*percentile.member).value_or(0) /
                       (1 + kJittersInATail * most_lost.memory_share * most_lost.memory_jitter);
  if (least > bound) return std::nullopt;
  return fmt::format(
      "the machine was disturbed, and without that it may be as low as {}; run it again, on a quieter one if you can",
      value_text(least, "us"));
}

}  // namespace tbench
