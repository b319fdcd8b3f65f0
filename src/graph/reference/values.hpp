#pragma once

#include <cstdint>
#include <memory>

#include "base/host_tensor.hpp"

namespace tbench {

/// All elements of a tensor, row-major. Floats and bytes stay in their own type, so that no weight is copied.
struct Values {
  /// Elements of two bytes or of one, which read like a pointer to floats.
  struct Narrow {
    const uint16_t* bits = nullptr;
    const uint8_t* bytes = nullptr;
    const float* table = nullptr;  ///< of all values

    float operator[](int64_t index) const { return table[bits != nullptr ? bits[index] : bytes[index]]; }
    Narrow operator+(int64_t offset) const {
      return bits != nullptr ? Narrow{bits + offset, nullptr, table} : Narrow{nullptr, bytes + offset, table};
    }
  };

  const float* floats = nullptr;
  const double* doubles = nullptr;
  Narrow narrow;
  std::shared_ptr<const void> owner;

  /// Calls `work` with whichever of the three is set.
  auto visit(const auto& work) const {
    return floats != nullptr ? work(floats) : (doubles != nullptr ? work(doubles) : work(narrow));
  }
  double operator[](int64_t index) const {
    return visit([=](auto all) -> double { return all[index]; });
  }
};

Values values_of(const HostTensor& tensor);

}  // namespace tbench
