#pragma once

#include <cstdint>
#include <vector>

namespace tbench {

/// The best rate at which data that fits one level of cache can be read or copied.
struct CachePeak {
  int64_t bytes = 0;  ///< what that level and those before it hold for these threads together
  double gbps = 0;

  static void fields(auto& self, auto&& field) {
    field("bytes", self.bytes);
    field("gbps", self.gbps);
  }
};

/// The best rates that a number of threads reached together.
struct Peaks {
  int64_t threads = 0;
  double gflops = 0;  ///< f32
  double gbps = 0;    ///< main memory
  std::vector<CachePeak> caches;

  bool is_known() const { return gflops > 0 && gbps > 0; }

  static void fields(auto& self, auto&& field) {
    field("threads", self.threads);
    field("gflops", self.gflops);
    field("gbps", self.gbps);
    field("caches", self.caches);
  }
};

Peaks best_of(Peaks fresh, const Peaks& old);

/// Takes about 0.15 s, on plain threads that it pins to the first usable CPUs.
Peaks measure_peaks(int threads);

}  // namespace tbench
