#include "stats/disturbance.hpp"

#include <algorithm>
#include <vector>

#include "stats/summary.hpp"

namespace tbench {
namespace {

/// A kernel also writes, and so can move up to twice as far as the pass, which only reads.
constexpr double kMemoryGain = 2;
/// The kernel and the pass sample a restless memory at different moments, and so miss each other by a part of its
/// jitter.
constexpr double kJitterGain = 0.5;
/// A process that takes turns on the CPU leaves cold caches even to the slices that it does not interrupt.
constexpr double kCrowdingGain = 0.1;
/// A kernel that also needs the core's caches and vector units was seen to lose four times as much as the probe, but a
/// hardware thread keeps about half of its core.
constexpr double kContentionGain = 5;
constexpr double kHalfOfACore = 2;
/// Keeps the factor finite.
constexpr double kMostLost = 0.99;

double excess(std::optional<double> larger, std::optional<double> smaller) {
  if (!larger || !smaller || !(*smaller > 0)) return 0;
  return std::max(0.0, *larger / *smaller - 1);
}

Evidence combined(std::span<const Evidence> all, double (*combine)(std::span<const double>)) {
  Evidence result;
  if (all.empty()) return result;
  const auto readings = [&](auto member) {
    std::vector<double> present;
    for (const Evidence& each : all) {
      if (const std::optional<double> reading = each.*member) present.push_back(*reading);
    }
    return present;
  };
  for (const auto member : {&Evidence::contention, &Evidence::lost, &Evidence::crowding, &Evidence::unseen,
                            &Evidence::memory_share, &Evidence::memory_jitter, &Evidence::memory_eviction}) {
    result.*member = combine(readings(member));
  }
  for (const auto member :
       {&Evidence::clock, &Evidence::memory_pass, &Evidence::memory_control, &Evidence::others_on_gpu}) {
    if (const std::vector<double> present = readings(member); present.size() == all.size())
      result.*member = combine(present);
  }
  return result;
}

}  // namespace

Evidence mean_evidence(std::span<const Evidence> all) { return combined(all, mean); }

Evidence worst_evidence(std::span<const Evidence> all) {
  Evidence worst = combined(all, [](std::span<const double> readings) { return std::ranges::max(readings); });
  if (worst.clock) worst.clock = std::ranges::min(all, {}, &Evidence::clock).clock;
  return worst;
}

double memory_slowdown(const Evidence& slower, const Evidence& faster) {
  return std::max(excess(slower.memory_pass, faster.memory_pass), excess(slower.memory_control, faster.memory_control));
}

Disturbance disturbance_between(const Evidence& slower, const Evidence& faster) {
  // What `faster` lost or shared is not credited: the same reading costs a kernel little one moment and much the next.
  return {
      .lost_cpu = 1 / (1 - std::min(slower.lost, kMostLost)),
      .crowding = 1 + kCrowdingGain * slower.crowding,
      .shared_core = std::max(1 + slower.contention, std::min(1 + kContentionGain * slower.contention, kHalfOfACore)),
      .unseen = 1 + slower.unseen,
      .clock = 1 + excess(faster.clock, slower.clock),
      .memory = 1 + kMemoryGain * slower.memory_share * memory_slowdown(slower, faster),
      .memory_jitter = 1 + kJitterGain * slower.memory_share * slower.memory_jitter,
      .shared_gpu = 1 + slower.others_on_gpu.value_or(0)};  // a GPU gives each process equal turns
}

}  // namespace tbench
