#include "stats/latency.hpp"

#include <algorithm>
#include <bit>

namespace tbench {

int64_t samples_for_limit(const Params& params) {
  int64_t samples = 0;
  for (const Percentile& percentile : kPercentiles) {
    if (params.has("limit") && params.mapping("limit").has(percentile.name)) samples = percentile.one_in;
  }
  return samples;
}

void LatencyHistogram::add(double microseconds) {
  constexpr int kDroppedBits = 14;  // of a float's 23, which leaves 512 steps for each power of two
  microseconds = std::max(0.0, microseconds);
  Bin& bin = bins_[std::bit_cast<uint32_t>(static_cast<float>(microseconds)) >> kDroppedBits];
  bin.longest = std::max(bin.longest, microseconds);
  ++bin.count;
  ++count_;
}

std::optional<Latency> LatencyHistogram::latency() const {
  if (count_ == 0) return std::nullopt;
  Latency latency{.max = bins_.rbegin()->second.longest, .samples = count_};
  for (const Percentile& percentile : kPercentiles) {
    if (count_ < percentile.one_in) continue;
    int64_t left = count_ - count_ / percentile.one_in;
    auto bin = bins_.begin();
    while ((left -= bin->second.count) > 0) ++bin;
    latency.*percentile.member = bin->second.longest;
  }
  return latency;
}

}  // namespace tbench
