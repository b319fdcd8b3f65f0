#include "measure/quiet_level.hpp"

#include <algorithm>

namespace tbench {
namespace {

/// How closely the probes of a run must agree, but for the two lowest and the two highest.
constexpr double kAgreement = 0.003;
constexpr int kStrays = 2;
/// A shared core reads from 15% to 100% above the level.
constexpr double kTolerance = 0.03;
constexpr int kRunsToConfirm = 8;

bool is_above(double ratio, double level) { return ratio > level * (1 + kTolerance); }

}  // namespace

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

double QuietLevel::contention(double ratio) const {
  const double excess = ratio / sharp().value_or(lowest_run_.value_or(ratio)) - 1;
  return excess > kTolerance ? excess : 0;
}

}  // namespace tbench
