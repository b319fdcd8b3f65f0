#include "measure/batcher.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"

namespace tbench {
namespace {

/// A stranger comes and goes on a core within milliseconds, and one who fits between two probes is not seen.
constexpr double kWatchedBatch = 0.001;
/// Each batch of a GPU or an MPI job costs a launch or a collective call, and none is set aside.
constexpr double kUnwatchedBatch = 0.01;
constexpr double kFewestBatches = 10;  ///< in a repeat

/// Reading the clock adds about 30 ns. That is borne by the average only from the first of these lengths, and by a
/// percentile that a `limit` asks for from the second.
constexpr double kShortestSingle = 10e-6;
constexpr double kShortestLimitedSingle = 1e-6;

/// A longer graph may end in a kernel without multiply-adds that lasts long enough for the core to notice.
constexpr double kLongestEvenGraph = 0.002;

constexpr double kHostWarmUp = 0.01;
constexpr double kDeviceWarmUp = 0.2;  ///< a GPU's clock takes this long to rise
/// A first iteration may be unlike the rest, so there is a second unless it would take longer than this.
constexpr double kDearIteration = 0.25;

/// A repeat may take this many times its `time` on the wall clock.
constexpr double kMostUntimed = 10;
/// Ranks have no wall clock in common, so they take emptying the caches to cost this.
constexpr double kAssumedFlush = 1e-4;
/// Keeps a loop finite whose Runnable reports no time at all.
constexpr double kShortestIteration = 1e-10;

}  // namespace

double length_of(double seconds, double wall) { return std::max({seconds, wall / kMostUntimed, kShortestIteration}); }

Batcher::Batcher(Runnable& runnable, const TimingOptions& options, Witness& witness)
    : runnable_(runnable),
      options_(options),
      witness_(witness),
      batch_seconds_(runnable.runs_on_host() && !options.lockstep ? kWatchedBatch : kUnwatchedBatch) {
  if (!options.iterations) batch_seconds_ = std::min(batch_seconds_, options.time / kFewestBatches);
}

void Batcher::warm_up() {
  if (options_.warmup) {
    for (int64_t left = *options_.warmup; left > 0;) left -= run(left).iterations;
    return;
  }
  const double wanted = std::min(options_.time, runnable_.runs_on_host() ? kHostWarmUp : kDeviceWarmUp);
  double spent = run().length;
  if (spent > kDearIteration) return;
  do {
    spent += run().length;
  } while (spent < wanted);
}

bool Batcher::can_time_singly() const {
  return pace() >= (options_.latency_samples > 0 ? kShortestLimitedSingle : kShortestSingle);
}

double Batcher::run_timed(int64_t iterations) {
  singles_.clear();
  // A GPU or an MPI job would wait for the end of each iteration, and so take longer than it does in a row of them.
  const bool waits = !runnable_.runs_on_host() || options_.lockstep;
  if (iterations > 1 && (waits || pace() < kShortestSingle)) return runnable_.run(iterations);
  singles_.resize(iterations);
  for (double& seconds : singles_) seconds = runnable_.run(1);
  return std::reduce(singles_.begin(), singles_.end());
}

Slice Batcher::run(std::optional<int64_t> limit) {
  Slice slice{.at = witness_.now(), .iterations = std::min(batch_, limit.value_or(batch_))};
  slice.seconds = run_timed(slice.iterations);
  if (!(slice.seconds >= 0) || std::isinf(slice.seconds)) throw Error("the device's clock gave {} s", slice.seconds);

  const auto count = static_cast<double>(slice.iterations);
  const double wall = !options_.lockstep ? witness_.now() - slice.at : options_.cold ? count * kAssumedFlush : 0;
  slice.length = std::max(length_of(slice.seconds, wall), count * kShortestIteration);
  if (runnable_.segments() == 1 || slice.seconds_each() < kLongestEvenGraph)
    slice.even_flops = count * runnable_.flops();
  pace_ = std::min(slice.seconds / count, pace_.value_or(slice.seconds));

  // The size stays while it is near enough, since a device may have prepared for it.
  const double fitting = batch_seconds_ * count / std::max(slice.length, wall / 2);
  const auto size = static_cast<double>(batch_);
  if (fitting > 1.5 * size || fitting < size / 1.5) batch_ = std::llround(std::clamp(fitting, 1.0, 10 * count));
  return slice;
}

Slice Batcher::run(const Quota& quota, int64_t done) {
  return quota.iterations ? run(*quota.iterations - done % *quota.iterations) : run();
}

}  // namespace tbench
