#pragma once

#include <span>

#include "measure/slice.hpp"
#include "stats/latency.hpp"

namespace tbench {

/// The times of a case's single iterations, with nothing set aside.
class Latencies {
 public:
  /// `singles` are the seconds of each of the slice's iterations, or none. `level` is null where nothing was watched.
  void add(const Slice& slice, std::span<const double> singles, const QuietLevel* level);

  /// Whether every iteration was timed singly.
  bool is_whole() const { return is_whole_; }
  int64_t count() const { return real_.count(); }

  /// Sets `latency` and `least_latency`.
  void describe(Measurement& measurement) const;

 private:
  LatencyHistogram real_, least_;
  bool is_whole_ = true;
  int64_t disturbed_ = 0;
  double highest_clock_ = 0;
};

}  // namespace tbench
