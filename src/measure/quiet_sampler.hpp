#pragma once

#include <vector>

#include "measure/batcher.hpp"
#include "measure/runnable.hpp"
#include "measure/slice.hpp"
#include "measure/witness.hpp"

namespace tbench {

/// `method: quiet`: runs slices between probes until enough of them were undisturbed, or its patience is spent.
class QuietSampler {
 public:
  QuietSampler(Runnable& runnable, Batcher& batcher, Witness& witness, Standard standard, double patience);

  /// Looks at one core at a time, until the level is confirmed or the time is up.
  void learn_level(double seconds);

  /// `to_follow` more stretches will need patience too.
  Stretch take(const Quota& quota, int64_t to_follow);

  Standard standard;
  /// The extra seconds that are left for the whole case.
  double patience;

 private:
  /// Slices of one segment, from several iterations.
  using Lane = std::vector<Slice>;

  Stretch take_batches(const Quota& quota);
  Stretch take_segments(const Quota& quota);
  void run_in_segments(std::vector<Lane>& lanes);
  double quiet_share(std::span<const Slice> slices, const Quota& quota) const;
  /// The seconds left to a stretch of which this share is quiet.
  double patience_given(double quiet) const;

  void begin_slice();
  /// Adds to the slices that ran since `begin_slice` what the witnesses saw.
  void end_slice(std::span<Slice> slices, bool ends_iteration);
  void probe();
  void move_if_overdue();

  Runnable& runnable_;
  Batcher& batcher_;
  Witness& witness_;
  double reserve_ = 0;  ///< the patience that is due to later stretches
  Probe latest_;
  double last_quiet_ = 0;  ///< wall time of the last quiet slice, or of the last move
  double slice_start_ = 0;
  double time_for_passes_ = 0;
  double latest_pass_ = 0;  ///< seconds
};

}  // namespace tbench
