#include "stats/between_runs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "stats/student.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

// Spreads are standard deviations of the logarithm of a run's mean, so near enough shares of it.
// The first three are floors for what separates two processes, of which their repeats show nothing.
constexpr double kProcessSpread = 0.005;
constexpr double kPlainSpread = 0.01;
constexpr double kMemorySpread = 0.012;  // for a kernel whose whole time follows the memory
constexpr double kLoneValueSpread = 0.02;
/// What is left between runs at a like control, as a share of `memory_jitter`.
constexpr double kRestlessSpread = 0.12;

/// A kernel that follows the memory less than this is compared by its real times.
constexpr double kLeastSlope = 0.2;
/// The control has slow spells of its own. So of what a slow one in the base adds to a take's time, this is in doubt.
constexpr double kDoubtOfASlowControl = 0.5;
/// By this much `memory_eviction` differs between runs of one kernel.
constexpr double kEvictionScatter = 0.03;
/// Neighbours in the shared cache were seen to make a kernel take three times as long.
constexpr double kMostByMemory = 2;
constexpr double kLeastShareInMemory = 0.1;

constexpr double kIntervalTail = 0.025;
/// The chance that any case of an unchanged suite is called slower.
constexpr double kSuiteFalseAlarm = 0.01;
/// Takes count alike while the machine leaves at most this much more in doubt than it does for the best of them.
constexpr double kLikeDoubt = 0.01;

constexpr int kMostFreedom = 100;
/// What the other cases of a suite are worth in knowing one case's spread, in degrees of freedom.
constexpr int kBorrowedFreedom = 8;

double interval_quantile(int freedom) {
  static const auto quantiles = [] {
    std::array<double, kMostFreedom + 1> all{};
    for (int each = 1; each <= kMostFreedom; ++each) all[each] = student_quantile(kIntervalTail, each);
    return all;
  }();
  return quantiles[freedom];
}

/// A variance, with the Welch-Satterthwaite sum for the part of it that was estimated from few values.
struct Variance {
  double value = 0;
  double uncertainty = 0;

  Variance operator+(const Variance& other) const { return {value + other.value, uncertainty + other.uncertainty}; }
  int freedom() const { return static_cast<int>(std::clamp<double>(value * value / uncertainty, 1, kMostFreedom)); }
};

Evidence comparable_evidence(const Measurement& measurement, const BetweenRuns& runs) {
  Evidence evidence = mean_evidence(measurement.evidence);
  evidence.crowding = evidence.memory_jitter = 0;  // they part one repeat from the next, and so are in their spread
  if (!runs.same_machine) evidence.clock.reset();
  if (!runs.same_machine || !runs.same_memory) evidence.memory_pass = evidence.memory_control = std::nullopt;
  return evidence;
}

/// What the control misses of a memory whose pace keeps changing.
double restless_variance(const Measurement& measurement, double slope) {
  return std::pow(kRestlessSpread * slope * mean_evidence(measurement.evidence).memory_jitter, 2);
}

/// Of the repeats, each at the same pace of memory. `slope` is 0 to take them as they are.
double spread_at_like_memory(const Measurement& measurement, const BetweenRuns& runs, double slope) {
  const std::vector<double> values = values_at_like_memory(measurement, slope, runs.higher_is_better);
  return standard_deviation(values) / mean(values);
}

Variance variance_of(const Measurement& measurement, const BetweenRuns& runs, double least_spread, double slope) {
  const bool is_plain = measurement.method != "quiet" && !runs.process_for_each_repeat;
  const double floor = std::pow(is_plain ? kPlainSpread : kProcessSpread, 2) +
                       std::pow(kMemorySpread * mean_evidence(measurement.evidence).memory_share, 2) +
                       restless_variance(measurement, slope);
  const size_t count = measurement.values.size();
  if (count == 1) return {floor + std::pow(kLoneValueSpread, 2)};
  const double of_mean = std::pow(std::max(least_spread, spread_at_like_memory(measurement, runs, slope)), 2) / count;
  // A few repeats can agree by luck, which their many iterations cannot.
  const double by_sampling = std::pow(measurement.sampling_error.value_or(0), 2) / count;
  return {floor + std::max(of_mean, by_sampling), std::pow(std::max(0.0, of_mean - by_sampling), 2) / (count - 1)};
}

/// The logarithm of the ratio of two runs' values, by the same statistic.
double log_growth(const Measurement& base, const Measurement& take) {
  const bool by_percentiles = holds_tenth_percentiles(base) || holds_tenth_percentiles(take);
  const auto figure = [&](const Measurement& one) {
    return by_percentiles && one.tenth_percentile > 0 ? *one.tenth_percentile : mean(one.values);
  };
  return std::log(figure(take) / figure(base));
}

/// One take against the base.
struct Reading {
  size_t take;
  double log_speedup;
  Disturbance of_take, of_base;
  /// Where the two are held against their controls: the slope, what it took off the take's time, and that one's error.
  double slope = 0, shift = 0, shift_error = 0;

  double doubt() const { return std::log(of_take.total() * of_base.total()) + std::abs(shift_error); }
};

/// Replaces the worst that slower memory can do with what it was seen to do to this kernel.
void hold_against_controls(Reading& reading, const Evidence& before, const Evidence& after, MemoryResponse response) {
  double slower = std::log(*after.memory_control / *before.memory_control);
  // A kernel that evicts more than it did slows its own control, and gets no credit for that.
  const double evicted = std::log((1 + after.memory_eviction) / (1 + before.memory_eviction)) - kEvictionScatter;
  if (slower > 0 && evicted > 0) slower = std::max(0.0, slower - evicted);

  if (response.slope < kLeastSlope) {
    const double most = response.slope + response.error;
    reading.of_take.memory = std::exp(most * std::max(0.0, slower));
    reading.of_base.memory = std::exp(most * std::max(0.0, -slower));
    return;
  }
  reading.slope = response.slope;
  reading.shift = response.slope * slower;
  reading.shift_error = response.error * slower;
  reading.log_speedup += reading.shift;
  for (Disturbance* side : {&reading.of_take, &reading.of_base}) {
    side->memory = 1;
    side->clock = std::pow(side->clock, std::max(0.0, 1 - response.slope));
    side->unseen = std::pow(side->unseen, std::max(0.0, 1 - response.slope));
  }
}

/// The pass of tbench 1.0.0 was another loop, so it does not tell which of the two runs met slower memory.
bool passes_differ(const Evidence& before, const Evidence& after) {
  return before.memory_pass && after.memory_pass &&
         before.memory_control.has_value() != after.memory_control.has_value();
}

/// Those under conditions most like the base's, from the slowest. The choice looks at the witnesses alone, never at
/// the times, so it favours no verdict.
std::vector<Reading> best_readings(const Measurement& base, std::span<const Measurement* const> takes,
                                   const BetweenRuns& runs) {
  const Evidence before = comparable_evidence(base, runs);
  std::vector<Reading> readings;
  for (const Measurement* take : takes) {
    const Evidence after = comparable_evidence(*take, runs);
    const double growth = log_growth(base, *take);
    readings.push_back({readings.size(), runs.higher_is_better ? growth : -growth, disturbance_between(after, before),
                        disturbance_between(before, after)});
    if (passes_differ(before, after) && after.memory_share >= kLeastShareInMemory) {
      readings.back().of_take.memory = 1 + kMostByMemory * after.memory_share;
      readings.back().of_base.memory = 1;
    }
    if (!(before.memory_control > 0 && after.memory_control > 0 && base.memory_response && take->memory_response))
      continue;
    hold_against_controls(readings.back(), before, after,
                          {std::midpoint(base.memory_response->slope, take->memory_response->slope),
                           std::midpoint(base.memory_response->error, take->memory_response->error)});
  }
  const double least = std::ranges::min(readings, {}, &Reading::doubt).doubt();
  std::erase_if(readings, [&](const Reading& reading) { return reading.doubt() > least + kLikeDoubt; });
  std::ranges::sort(readings, {}, &Reading::log_speedup);
  return readings;
}

/// Of the middle one of several readings. Their scatter counts where it is more than each one's own variance foretold.
Variance pooled_variance(const std::vector<Reading>& readings, Variance of_one) {
  constexpr double kDeviationsToSpread = 1.4826;
  std::vector<double> deviations;
  deviations.reserve(readings.size());
  for (const Reading& reading : readings) {
    deviations.push_back(std::abs(reading.log_speedup - readings[readings.size() / 2].log_speedup));
  }
  const double scatter = std::pow(kDeviationsToSpread * median(deviations), 2);
  const double count = readings.size();
  return {std::max(of_one.value, scatter) / count, of_one.uncertainty / (count * count * count)};
}

}  // namespace

double geometric_mean(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / values.size());
}

double repeat_spread(const Measurement& measurement) {
  return standard_deviation(measurement.values) / mean(measurement.values);
}

std::vector<double> values_at_like_memory(const Measurement& measurement, double slope, bool higher_is_better) {
  std::vector<double> values = measurement.values;
  const std::optional<double> usual = mean_evidence(measurement.evidence).memory_control;
  if (!(usual > 0) || measurement.evidence.size() != values.size()) return values;
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] *= std::pow(*measurement.evidence[i].memory_control / *usual, higher_is_better ? slope : -slope);
  }
  return values;
}

double run_spread(const Measurement& measurement, const BetweenRuns& runs) {
  return std::sqrt(variance_of(measurement, runs, 0, 0).value);
}

bool holds_tenth_percentiles(const Measurement& measurement) {
  return measurement.method == "quiet" && !measurement.tenth_percentile;
}

SpeedupEstimate speedup_between(const Measurement& base, std::span<const Measurement* const> takes,
                                const BetweenRuns& runs) {
  const std::vector<Reading> readings = best_readings(base, takes, runs);
  const Reading& typical = readings[readings.size() / 2];
  const auto variance_with = [&](double least_spread) {
    return variance_of(base, runs, least_spread, typical.slope) + Variance{std::pow(typical.shift_error, 2)} +
           pooled_variance(readings, variance_of(*takes[typical.take], runs, least_spread, typical.slope));
  };
  const Variance own = variance_with(0);
  const double margin = interval_quantile(own.freedom()) * std::sqrt(own.value);

  const double at_worst = typical.log_speedup - std::log(typical.of_base.total());
  const double at_best =
      typical.log_speedup + std::log(typical.of_take.total()) + kDoubtOfASlowControl * std::max(0.0, -typical.shift);
  double high = at_best + margin;
  const double allowed = std::log1p(runs.threshold);
  if (high < -allowed) {
    // Among many unchanged cases, some stray this far. The threshold already covers a part of that distance.
    const Variance usual = variance_with(runs.usual_spread);
    const int freedom = usual.freedom() + std::min<int>(runs.case_count - 1, kBorrowedFreedom);
    const double stray = student_quantile(kSuiteFalseAlarm / runs.case_count, freedom) * std::sqrt(usual.value);
    high = std::max(high, at_best + stray - allowed);
  }
  const Speedup speedup{std::exp(typical.log_speedup), std::exp(at_worst - margin), std::exp(high)};
  return {speedup, typical.take, typical.of_take, typical.of_base, std::exp(typical.shift), typical.slope > 0};
}

}  // namespace tbench
