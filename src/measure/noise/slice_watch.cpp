#include "measure/noise/slice_watch.hpp"

#include <algorithm>
#include <utility>

#include "measure/noise/probe_loops.hpp"

namespace tbench {
namespace {

/// Reading the clocks costs a few microseconds, and a long slice can bear an interruption.
constexpr double kBearableLoss = 0.005;
constexpr double kBearableLossSeconds = 10e-6;

/// Where second passes are faster than first ones by more than this factor, they may still be filling the caches.
constexpr double kStillFilling = 1.12;
constexpr int kPassesToRefill = 2;
/// One pair of passes is too noisy to tell that. Each earlier pair counts by this factor less than the next.
constexpr double kMemoryOfPasses = 0.95;
/// Passes that undo much of what the kernel did to the caches flatter its next iteration, so they are made rarer.
constexpr double kUndoesMuch = 1.25;
constexpr double kCostOfUndoing = 8;

/// A long pass averages out its own noise. Once a case has spent some seconds on those, a few more will do.
constexpr double kLongPass = 0.015;
constexpr double kPlentyOfPasses = 1.5;
constexpr double kShareOfLongPasses = 0.25;

double share_lost_of(double length, double lost) {
  return lost > kBearableLoss * length + kBearableLossSeconds ? std::min(1.0, lost / length) : 0;
}

}  // namespace

SliceWatch::SliceWatch(Witness& witness, QuietLevel level, double pass_share)
    : witness(witness), standard{std::move(level)}, pass_share_(pass_share) {
  for (int i = 0; i < QuietLevel::kRunLength; ++i) probe();
}

void SliceWatch::probe() {
  latest_ = witness.probe();
  standard.level.observe(latest_.ratio);
}

void SliceWatch::begin() {
  witness.lost_time();
  slice_start_ = witness.now();
}

void SliceWatch::end(std::span<Slice> slices, bool ends_iteration) {
  const double length = witness.now() - slice_start_;
  const double lost = share_lost_of(length, witness.lost_time());
  const double multiply_adds = probe_if_dense(slices.back());
  const bool has_plenty = latest_pass_ > kLongPass && seconds_in_passes_ > kPlentyOfPasses;
  time_for_passes_ += (has_plenty ? std::min(pass_share_, kShareOfLongPasses) : pass_share_) * length;
  if (ends_iteration && time_for_passes_ > 0) slices.back().memory = pass_over_memory();
  const Probe before = latest_;
  probe();

  for (Slice& slice : slices) {
    slice.probe = {std::max(before.ratio, latest_.ratio), std::min(before.clock, latest_.clock), multiply_adds};
    slice.before = before;
    slice.lost = lost;
    slice.lost_by_all = std::min(1.0, lost * witness.threads());
    slice.unwatched = std::max(0.0, 1 - kLongestWatched / (length * (1 - lost)));
  }
}

/// It follows the slice at once, before the core can notice that the multiply-adds have ended.
double SliceWatch::probe_if_dense(const Slice& slice) {
  const double cycles = slice.seconds * latest_.clock * 1e9 * witness.threads();
  is_dense_ = slice.even_flops > 0 && (is_dense_ || slice.even_flops >= least_dense_flops_per_cycle() * cycles);
  const double ratio = is_dense_ ? witness.probe_multiply_adds() : 0;
  standard.level.observe_multiply_adds(ratio);
  return ratio;
}

std::optional<MemoryPasses> SliceWatch::pass_over_memory() {
  const double start = witness.now();
  const std::optional<double> first = witness.pass_over_memory();
  if (!first) return std::nullopt;
  MemoryPasses passes{*first, *witness.pass_over_memory()};
  const double eviction = first_passes_ > 0 ? first_passes_ / control_passes_ : 1;
  for (int count = 0; eviction > kStillFilling && count < kPassesToRefill; ++count) {
    passes.control = *witness.pass_over_memory();
  }
  first_passes_ = kMemoryOfPasses * first_passes_ + passes.first;
  control_passes_ = kMemoryOfPasses * control_passes_ + passes.control;

  const double length = witness.now() - start;
  time_for_passes_ -= length * (eviction > kUndoesMuch ? kCostOfUndoing : 1);
  seconds_in_passes_ += length;
  latest_pass_ = passes.control;
  if (share_lost_of(length, witness.lost_time()) > 0) return std::nullopt;
  return passes;
}

}  // namespace tbench
