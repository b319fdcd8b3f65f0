#pragma once

#include <span>

#include "measure/noise/witness.hpp"
#include "measure/slice.hpp"

namespace tbench {

/// Reads the witnesses around slices, and never while one is timed.
class SliceWatch {
 public:
  /// Passes over memory take at most `pass_share` times as long as the slices do.
  SliceWatch(Witness& witness, QuietLevel level, double pass_share);

  void probe();
  /// By the latest probe.
  bool is_quiet() const { return standard.level.contention(latest_) == 0; }
  /// Seconds; 0 where the memory is not watched.
  double latest_pass() const { return latest_pass_; }

  void begin();
  /// Adds to the slices that ran since `begin` what the witnesses saw.
  void end(std::span<Slice> slices, bool ends_iteration);

  Witness& witness;
  Standard standard;

 private:
  double probe_if_dense(const Slice& slice);
  std::optional<MemoryPasses> pass_over_memory();

  double pass_share_;
  bool is_dense_ = false;
  Probe latest_;
  double slice_start_ = 0;
  double time_for_passes_ = 0;
  double seconds_in_passes_ = 0;
  double latest_pass_ = 0;
  double first_passes_ = 0, control_passes_ = 0;  ///< fading sums of seconds
};

}  // namespace tbench
