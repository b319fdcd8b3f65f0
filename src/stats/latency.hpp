#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "base/params.hpp"
#include "stats/measurement.hpp"

namespace tbench {

struct Percentile {
  std::string_view name;
  std::optional<double> Latency::* member;
  /// One iteration in this many lies above it, so it is null with fewer.
  int64_t one_in;
};

constexpr std::array<Percentile, 3> kPercentiles = {
    {{"p50", &Latency::p50, 2}, {"p90", &Latency::p90, 10}, {"p99", &Latency::p99, 100}}};

/// The fewest iterations that give every percentile in the `limit` of a case's keys; 0 if it bounds none.
int64_t samples_for_limit(const Params& params);

/// Counts times in steps of 0.2%, so that it stays small however long a case runs.
class LatencyHistogram {
 public:
  void add(double microseconds);
  int64_t count() const { return count_; }
  /// Each figure is a time that was added. Absent while none was.
  std::optional<Latency> latency() const;

 private:
  struct Bin {
    int64_t count = 0;
    double longest = 0;
  };

  std::map<uint32_t, Bin> bins_;
  int64_t count_ = 0;
};

}  // namespace tbench
