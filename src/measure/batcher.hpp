#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "measure/noise/witness.hpp"
#include "measure/runnable.hpp"
#include "measure/slice.hpp"
#include "measure/timing_options.hpp"

namespace tbench {

/// Runs iterations in batches that are long enough for the clock to cost nothing, and short enough to be watched.
class Batcher {
 public:
  Batcher(Runnable& runnable, const TimingOptions& options, Witness& witness);

  /// Runs `schedule.warmup` iterations, or else as many as it takes to settle and to size the batches.
  void warm_up();

  /// One batch, of at most `limit` iterations. The witnesses' part of the slice is left empty.
  Slice run(std::optional<int64_t> limit = std::nullopt);
  /// One batch for a stretch that has run `done` iterations: none reaches across a multiple of the quota's.
  Slice run(const Quota& quota, int64_t done);

  /// The seconds of each iteration of the latest batch; none unless they were timed singly.
  std::span<const double> singles() const { return singles_; }
  /// Whether reading the clock leaves the time of a single iteration nearly as it is.
  bool can_time_singly() const;

  /// The seconds of the fastest iteration so far; 0 before the first.
  double pace() const { return pace_.value_or(0); }

 private:
  double run_timed(int64_t iterations);

  Runnable& runnable_;
  const TimingOptions& options_;
  Witness& witness_;
  double batch_seconds_;
  int64_t batch_ = 1;
  std::optional<double> pace_;
  std::vector<double> singles_;
};

/// What `seconds` of timed work add to a repeat's `time` if they took `wall` seconds in all.
double length_of(double seconds, double wall);

}  // namespace tbench
