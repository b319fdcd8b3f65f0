#include "measure/quiet_level.hpp"

#include <algorithm>

namespace tbench {
namespace {

/// How closely the probes of a run must agree, but for the two lowest and the two highest.
constexpr double agreement = 0.003;
constexpr int strays = 2;
/// A shared core reads from 15% to 100% above the level.
constexpr double tolerance = 0.03;

}  // namespace

void QuietLevel::observe(double ratio) {
  if (ratio <= 0) return;
  run_.push_back(ratio);
  if (run_.size() < run_length) return;

  std::ranges::sort(run_);
  const double middle = run_[run_length / 2];
  lowest_run_ = std::min(middle, lowest_run_.value_or(middle));
  if (run_[run_length - 1 - strays] <= run_[strays] * (1 + agreement))
    sharp_ = std::min(middle, sharp_.value_or(middle));
  run_.clear();
}

double QuietLevel::contention(double ratio) const {
  const double excess = ratio / sharp_.value_or(lowest_run_.value_or(ratio)) - 1;
  return excess > tolerance ? excess : 0;
}

}  // namespace tbench
