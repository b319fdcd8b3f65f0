#include "check/fingerprint.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "base/vectors.hpp"

namespace tbench {

size_t fingerprint(const HostTensor& tensor) {
  const std::span<const std::byte> bytes = tensor.bytes();
  if (!is_float(tensor.dtype()))
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  uint64_t total = 0;
  std::array<float, 1024> room;
  for (int64_t first = 0; first < tensor.elements(); first += room.size()) {
    const size_t count = std::min(std::ssize(room), tensor.elements() - first);
    const float* values = room.data();
    if (is_stored_as_float(tensor.dtype())) {
      values = reinterpret_cast<const float*>(bytes.data()) + first;
    } else {
      tensor.read(first, {room.data(), count});
    }
    total += with_widest_vectors([=](auto) {
      constexpr uint32_t kStep = 0x9e3779ba;
      uint64_t sum = 0;
      uint32_t weight = 1 + first * kStep;  // always odd, so that no change of one element can vanish
      for (const float value : std::span(values, count)) {
        sum += uint64_t{std::bit_cast<uint32_t>(std::isnan(value) ? NAN : value + 0.0F)} * weight;
        weight += kStep;
      }
      return sum;
    });
  }
  return total;
}

}  // namespace tbench
