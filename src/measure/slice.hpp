#pragma once

// What the timing loop records, and which of it counts. No choice here looks at how long the kernel took.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "measure/noise/quiet_level.hpp"
#include "measure/noise/witness.hpp"

namespace tbench {

/// Probes at its two ends say little of a slice that lasts more seconds than this.
constexpr double kLongestWatched = 0.01;

/// Seconds for passes over the case's memory, just after a slice.
struct MemoryPasses {
  double first = 0;    ///< over the caches as the kernel left them
  double control = 0;  ///< once a further pass gains little
};

/// A short run of iterations, or one segment of an iteration, and what the witnesses saw of it.
struct Slice {
  double at = 0;  ///< wall time
  int64_t iterations = 1;
  double seconds = 0;  ///< in the timed region
  /// What it adds to a repeat's `time`: its seconds, or more where untimed work dwarfs them.
  double length = 0;
  /// Its operations, if they are known to be spread over all of it; else 0.
  double even_flops = 0;

  Probe probe;   ///< the worse of those at its ends
  Probe before;  ///< the one at its start, which its length cannot have swayed; empty for a stitched iteration
  bool resettles = false;   ///< it is the first on another CPU, and fills that one's caches
  double lost = 0;          ///< the share of it for which the worst thread had no CPU
  double lost_by_all = 0;   ///< the most that this comes to, if each thread held up the others in turn
  double unwatched = 0;     ///< the share of it that lay far from any probe
  double restlessness = 0;  ///< the share of the slices around it whose core was shared
  std::optional<MemoryPasses> memory;
  /// Seconds that its stall would add on a quiet machine, or 0 if it has none. Empty where that cannot be told.
  std::optional<double> quiet_stall;
  bool kept = false;

  double seconds_each() const { return seconds / static_cast<double>(iterations); }
  /// Those for which it surely had its CPUs.
  double running_seconds() const { return seconds * (1 - lost_by_all); }
};

/// A repeat, or a round of `versus`.
struct TimedStretch {
  std::vector<Slice> timed;  ///< all that ran, in whole iterations
  std::vector<Slice> kept;   ///< what its value is made of
};

/// How much a stretch must keep.
struct Quota {
  double time = 0;
  std::optional<int64_t> iterations;  ///< replaces `time`

  /// The part of the quota that a slice fills.
  double share(const Slice& slice) const;
  /// For a sum of shares.
  static bool is_full(double filled) { return filled >= 1 - 1e-9; }
};

/// What slices are held against.
struct Standard {
  QuietLevel level;
  std::optional<double> clock;  ///< the GHz at which the case usually runs

  /// The share by which the slice's clock was below the usual one; 0 for a trifle.
  double lag(const Slice& slice) const;
};

/// 0 for a quiet slice.
double disturbance_of(const Slice& slice, const QuietLevel& level);

/// Marks as kept the least disturbed slices that fill the quota, and returns them in their order.
std::vector<Slice> keep_best(std::span<Slice> slices, const Quota& quota, const Standard& standard);

/// Whether their times follow the memory and not the core.
bool is_memory_bound(std::span<const Slice> slices);
/// A value stands on at least this share of the slices that were kept.
double least_share_counted(std::span<const Slice> kept);
/// That share of the least disturbed, and all that are as good, in their order. It is all unless patience ran out.
std::vector<Slice> least_disturbed(std::span<const Slice> kept, const QuietLevel& level);

/// Adds `more` to the end of `stretch`.
void append(TimedStretch& stretch, const TimedStretch& more);
TimedStretch joined(std::span<const TimedStretch> stretches);
/// Cuts a stretch in the order of time into `count`, which keep equally many iterations. It must keep as many slices.
std::vector<TimedStretch> divide(const TimedStretch& whole, size_t count);

/// One iteration from a slice for each of its segments.
Slice stitch(std::span<const Slice> segments);

}  // namespace tbench
