#include "measure/latencies.hpp"

#include <algorithm>

namespace tbench {
namespace {

/// A hardware thread keeps about half of its core.
constexpr double kMostByASharedCore = 2;
/// Where the probes often see a stranger, some strangers also come and go between two of them. The further out a
/// percentile is, the sooner it stands on those: it may double once the disturbed share is this many times its tail.
constexpr double kSeenForEachUnseen = 25;

}  // namespace

void Latencies::add(const Slice& slice, std::span<const double> singles, const QuietLevel* level) {
  if (singles.empty()) is_whole_ = false;
  const bool is_shared = level != nullptr && (level->contention(slice.probe) > 0 || slice.resettles);
  highest_clock_ = std::max(highest_clock_, slice.probe.clock);
  const double speed =
      (highest_clock_ > 0 ? slice.probe.clock / highest_clock_ : 1) / (is_shared ? kMostByASharedCore : 1);
  // Any one of the iterations may have borne all of the loss.
  const double lost = slice.seconds - slice.running_seconds();
  for (const double seconds : singles) {
    real_.add(seconds * 1e6);
    least_.add((seconds - lost) * speed * 1e6);
  }
  if (is_shared || lost > 0) disturbed_ += std::ssize(singles);
}

void Latencies::describe(Measurement& measurement) const {
  measurement.latency = real_.latency();
  measurement.least_latency = least_.latency();
  if (!measurement.latency) return;
  const double disturbed = static_cast<double>(disturbed_) / static_cast<double>(count());
  for (const Percentile& percentile : kPercentiles) {
    std::optional<double>& least = (*measurement.least_latency).*percentile.member;
    const double unseen = 1 + disturbed * static_cast<double>(percentile.one_in) / kSeenForEachUnseen;
    if (least) *least /= std::min(unseen, kMostByASharedCore);
  }
}

}  // namespace tbench
