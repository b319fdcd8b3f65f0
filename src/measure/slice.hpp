#pragma once

// What the timing loop records, and which of it counts. No choice here looks at how long the kernel took.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "measure/quiet_level.hpp"
#include "measure/witness.hpp"

namespace tbench {

/// Probes at its two ends say little of a slice that lasts more seconds than this.
constexpr double kLongestWatched = 0.01;

/// A short run of iterations, or one segment of an iteration, and what the witnesses saw of it.
struct Slice {
  double at = 0;  ///< wall time
  int64_t iterations = 1;
  double seconds = 0;  ///< in the timed region
  /// What it adds to a repeat's `time`: its seconds, or more where untimed work dwarfs them.
  double length = 0;

  Probe probe;                        ///< the worse of those at its ends
  double lost = 0;                    ///< the share of it without a CPU
  double unwatched = 0;               ///< the share of it that lay far from any probe
  std::optional<double> memory_pass;  ///< seconds, just after it
  bool kept = false;
};

/// A repeat, or a round of `versus`.
struct Stretch {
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

  /// 0 for a quiet slice.
  double disturbance(const Slice& slice) const;
  /// The share by which the slice's clock was below the usual one; 0 for a trifle.
  double lag(const Slice& slice) const;
};

/// Marks as kept the least disturbed slices that fill the quota, and returns them in their order.
std::vector<Slice> keep_best(std::span<Slice> slices, const Quota& quota, const Standard& standard);

/// One iteration from a slice for each of its segments.
Slice stitch(std::span<const Slice> segments);

}  // namespace tbench
