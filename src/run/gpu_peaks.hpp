#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/dtype.hpp"
#include "machine/peak_cache.hpp"

namespace tbench {

/// The best rates of one GPU in short bursts on zeros, at which it draws too little power to throttle.
struct GpuPeaks {
  struct OfDType {
    std::string dtype;
    double gflops = 0;  ///< of a matrix product

    static void fields(auto& self, auto&& field) {
      field("dtype", self.dtype);
      field("gflops", self.gflops);
    }
  };

  int64_t index = 0;
  std::string name;
  std::vector<OfDType> products;
  double gbps = 0;  ///< of a copy within its memory, read and written bytes together
  std::optional<std::string> why_unknown;

  bool is_known() const { return gbps > 0; }
  /// 0 if the GPU has no products in that dtype.
  double gflops_in(std::string_view dtype) const;

  static void fields(auto& self, auto&& field) {
    field("index", self.index);
    field("name", self.name);
    field("products", self.products);
    field("gbps", self.gbps);
    field("why_unknown", self.why_unknown);
  }
};

GpuPeaks best_of(GpuPeaks fresh, const GpuPeaks& old);

/// For a worker. Only the GPUs in `used` are touched, and the others' peaks come from the cache if it has them.
std::vector<GpuPeaks> peaks_of_gpus(std::span<const int64_t> used, PeakSource source);

}  // namespace tbench
