#pragma once

#include <cstdint>

namespace tbench {

/// SplitMix64. The standard distributions differ between libraries, and inputs must be the same on every machine.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  /// In [0, 1).
  double fraction() { return static_cast<double>(static_cast<int64_t>(next() >> 11)) * 0x1p-53; }
  /// In [0, limit).
  int64_t below(int64_t limit) { return static_cast<int64_t>(next() % limit); }

 private:
  uint64_t state_;
};

}  // namespace tbench
