#include "check/fingerprint.hpp"

#include <bit>
#include <cmath>
#include <cstdint>

#include "base/vectors.hpp"

namespace tbench {

size_t fingerprint(std::span<const float> values) {
  return with_widest_vectors([=](auto) {
    uint64_t sum = 0;
    uint32_t weight = 1;  // always odd, so that no change of one element can vanish
    for (const float value : values) {
      sum += uint64_t{std::bit_cast<uint32_t>(std::isnan(value) ? NAN : value + 0.0F)} * weight;
      weight += 0x9e3779ba;
    }
    return sum;
  });
}

}  // namespace tbench
