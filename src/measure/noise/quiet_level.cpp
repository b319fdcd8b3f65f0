#include "measure/noise/quiet_level.hpp"

#include <algorithm>
#include <utility>

#include "stats/summary.hpp"

namespace tbench {
namespace {

/// How closely the probes of a run must agree, but for the two lowest and the two highest.
constexpr double kAgreement = 0.003;
constexpr int kStrays = 2;
/// A shared core reads from 15% to 100% above the level.
constexpr double kTolerance = 0.03;
constexpr double kMultiplyAddTolerance = 0.15;
constexpr int kRunsToConfirm = 8;
/// On average, a kernel on a shared core was seen to lose up to twice as much as the probe, and an interpreter five
/// times as much. Either keeps half of its core.
constexpr double kCostOfContention = 2;
constexpr double kMostCostOfContention = 5;

bool is_above(double ratio, double level) { return ratio > level * (1 + kTolerance); }

}  // namespace

void QuietLevel::observe_multiply_adds(double ratio) {
  if (ratio <= 0) return;
  run_of_multiply_adds_.push_back(ratio);
  if (run_of_multiply_adds_.size() < kRunLength) return;
  const double middle = median(std::exchange(run_of_multiply_adds_, {}));
  lowest_multiply_adds_ = std::min(middle, lowest_multiply_adds_.value_or(middle));
  multiply_adds_ = std::min(middle, multiply_adds_.value_or(middle));
}

void QuietLevel::observe(double ratio) {
  if (ratio <= 0) return;
  run_.push_back(ratio);
  if (run_.size() < kRunLength) return;

  std::ranges::sort(run_);
  const double middle = run_[kRunLength / 2];
  lowest_run_ = std::min(middle, lowest_run_.value_or(middle));
  if (run_[kRunLength - 1 - kStrays] <= run_[kStrays] * (1 + kAgreement)) {
    const double before = sharp_.value_or(middle);
    if (is_above(before, middle)) runs_at_level_ = 0;
    if (!is_above(middle, before)) ++runs_at_level_;
    sharp_ = std::min(middle, before);
  }
  run_.clear();
}

std::optional<double> QuietLevel::sharp() const {
  return !remembered_ && sharp_ && lowest_run_ && is_above(*sharp_, *lowest_run_) ? std::nullopt : sharp_;
}

bool QuietLevel::is_confirmed() const { return sharp() && runs_at_level_ >= kRunsToConfirm; }

double QuietLevel::contention(const Probe& probe) const {
  const double excess = probe.ratio / sharp().value_or(lowest_run_.value_or(probe.ratio)) - 1;
  const double dense_excess = multiply_adds_ > 0 ? probe.multiply_adds / *multiply_adds_ - 1 : 0;
  return std::max(excess > kTolerance ? excess : 0, dense_excess > kMultiplyAddTolerance ? dense_excess : 0);
}

double QuietLevel::slowdown(const Probe& probe) const { return std::min(1.0, kCostOfContention * contention(probe)); }

double QuietLevel::worst_slowdown(const Probe& probe) const {
  return std::min(1.0, kMostCostOfContention * contention(probe));
}

}  // namespace tbench
