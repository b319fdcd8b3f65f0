#pragma once

#include <vector>

#include "measure/batcher.hpp"
#include "measure/latencies.hpp"
#include "measure/noise/slice_watch.hpp"
#include "measure/runnable.hpp"

namespace tbench {

/// `method: quiet`: runs slices between probes until enough of them were undisturbed, or its patience is spent.
class QuietSampler {
 public:
  QuietSampler(Runnable& runnable, Batcher& batcher, SliceWatch& watch, Latencies& latencies, double patience);

  /// Looks at one core at a time, until the level is confirmed or the time is up.
  void learn_level(double seconds);

  /// `to_follow` more stretches will need patience too.
  TimedStretch take(const Quota& quota, int64_t to_follow);
  /// A stretch for each segment of the iteration.
  std::vector<TimedStretch> take_segments(int64_t iterations);

  /// The extra seconds that are left for the whole case.
  double patience;

 private:
  /// Slices of one segment, from several iterations.
  using Lane = std::vector<Slice>;

  void begin_stretch(int64_t to_follow);
  TimedStretch take_batches(const Quota& quota);
  TimedStretch take_stitched(const Quota& quota);
  std::vector<TimedStretch> take_lanes(int64_t iterations);
  void run_in_segments(std::vector<Lane>& lanes);
  double quiet_share(std::span<const Slice> slices, const Quota& quota) const;
  /// The seconds left to a stretch of which this share is quiet.
  double patience_given(double quiet) const;

  void begin_slice();
  void end_slice(std::span<Slice> slices, bool ends_iteration);
  void move_if_overdue();

  Runnable& runnable_;
  Batcher& batcher_;
  SliceWatch& watch_;
  Latencies& latencies_;
  Witness& witness_;
  Standard& standard_;
  double reserve_ = 0;     ///< the patience that is due to later stretches
  double last_quiet_ = 0;  ///< wall time of the last quiet slice, or of the last move
  bool has_moved_ = false;
};

}  // namespace tbench
