#include "stats/between_runs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "stats/student.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

// Spreads are standard deviations of the logarithm of a run's mean, so near enough shares of it.
// The first three are floors for what separates two processes, of which their repeats show nothing.
constexpr double kProcessSpread = 0.005;
constexpr double kUnwitnessedSpread = 0.01;
constexpr double kMemorySpread = 0.012;  // for a kernel whose whole time follows the memory
constexpr double kLoneValueSpread = 0.02;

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

Evidence mean_evidence(const Measurement& measurement) {
  Evidence sum;
  const double weight = 1.0 / std::max<size_t>(1, measurement.evidence.size());
  const auto all_have = [&](std::optional<double> Evidence::* member) {
    return std::ranges::all_of(measurement.evidence, [&](const Evidence& each) { return (each.*member).has_value(); });
  };
  const bool has_clock = all_have(&Evidence::clock);
  const bool has_memory = all_have(&Evidence::memory_pass);
  for (const Evidence& each : measurement.evidence) {
    sum.contention += weight * each.contention;
    sum.lost += weight * each.lost;
    sum.unseen += weight * each.unseen;
    sum.memory_share += weight * each.memory_share;
    if (has_clock) sum.clock = sum.clock.value_or(0) + weight * *each.clock;
    if (has_memory) sum.memory_pass = sum.memory_pass.value_or(0) + weight * *each.memory_pass;
  }
  return sum;
}

Evidence comparable_evidence(const Measurement& measurement, const BetweenRuns& runs) {
  Evidence evidence = mean_evidence(measurement);
  if (!runs.same_machine) evidence.clock.reset();
  if (!runs.same_machine || !runs.same_memory) evidence.memory_pass.reset();
  return evidence;
}

Variance variance_of(const Measurement& measurement, const BetweenRuns& runs, double least_spread) {
  const bool unwitnessed = measurement.method != "quiet" && !runs.process_for_each_repeat;
  const double floor = std::pow(unwitnessed ? kUnwitnessedSpread : kProcessSpread, 2) +
                       std::pow(kMemorySpread * mean_evidence(measurement).memory_share, 2);
  const size_t count = measurement.values.size();
  if (count == 1) return {floor + std::pow(kLoneValueSpread, 2)};
  const double of_mean = std::pow(std::max(least_spread, repeat_spread(measurement)), 2) / count;
  return {floor + of_mean, of_mean * of_mean / (count - 1)};
}

/// One take against the base.
struct Reading {
  size_t take;
  double log_speedup;
  Disturbance of_take, of_base;

  double doubt() const { return std::log(of_take.total() * of_base.total()); }
};

/// Those under conditions most like the base's, from the slowest. The choice looks at the witnesses alone, never at
/// the times, so it favours no verdict.
std::vector<Reading> best_readings(const Measurement& base, std::span<const Measurement* const> takes,
                                   const BetweenRuns& runs) {
  const Evidence before = comparable_evidence(base, runs);
  std::vector<Reading> readings;
  for (const Measurement* take : takes) {
    const Evidence after = comparable_evidence(*take, runs);
    const double growth = std::log(mean(take->values) / mean(base.values));
    readings.push_back({readings.size(), runs.higher_is_better ? growth : -growth, disturbance_between(after, before),
                        disturbance_between(before, after)});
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

SpeedupEstimate speedup_between(const Measurement& base, std::span<const Measurement* const> takes,
                                const BetweenRuns& runs) {
  const std::vector<Reading> readings = best_readings(base, takes, runs);
  const Reading& typical = readings[readings.size() / 2];
  const auto variance_with = [&](double least_spread) {
    return variance_of(base, runs, least_spread) +
           pooled_variance(readings, variance_of(*takes[typical.take], runs, least_spread));
  };
  const Variance own = variance_with(0);
  const double margin = interval_quantile(own.freedom()) * std::sqrt(own.value);

  const double at_worst = typical.log_speedup - std::log(typical.of_base.total());
  const double at_best = typical.log_speedup + std::log(typical.of_take.total());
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
  return {speedup, typical.take, typical.of_take, typical.of_base};
}

}  // namespace tbench
