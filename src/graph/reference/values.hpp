#pragma once

#include <cstdint>
#include <memory>

#include "base/host_tensor.hpp"

namespace tbench {

/// All elements of a tensor, row-major. A backend's floats stay in their own type, so that no weight is copied.
struct Values {
  /// Reads like a pointer to floats.
  struct Halves {
    const uint16_t* bits = nullptr;
    const float* table = nullptr;  ///< of all 2^16 values

    float operator[](int64_t index) const { return table[bits[index]]; }
    Halves operator+(int64_t offset) const { return {bits + offset, table}; }
  };

  const float* floats = nullptr;
  const double* doubles = nullptr;
  Halves halves;
  std::shared_ptr<const void> owner;

  /// Calls `work` with whichever of the three is set.
  auto visit(const auto& work) const {
    return floats != nullptr ? work(floats) : (doubles != nullptr ? work(doubles) : work(halves));
  }
  double operator[](int64_t index) const {
    return visit([=](auto all) -> double { return all[index]; });
  }
};

Values values_of(const HostTensor& tensor);

}  // namespace tbench
