#include "check/fingerprint.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>

#include "base/parallel.hpp"
#include "base/vectors.hpp"
#include "base/word.hpp"

namespace tbench {
namespace {

constexpr uint32_t kWeightStep = 0x9e3779ba;

/// Always odd, so that no change of one element can vanish.
uint32_t weight_at(int64_t index) { return 1 + index * kWeightStep; }

uint64_t weighted_integers(const HostTensor& tensor, int64_t first, int64_t end) {
  uint64_t sum = 0;
  with_word_of(size_of(tensor.dtype()), [&]<class Word>(Word) {
    const auto* words = reinterpret_cast<const Word*>(tensor.bytes().data());
    for (int64_t index = first; index < end; ++index) sum += uint64_t{words[index]} * weight_at(index);
  });
  return sum;
}

uint64_t weighted_floats(const HostTensor& tensor, int64_t first, int64_t end) {
  uint64_t total = 0;
  std::array<float, 1024> room;
  for (; first < end; first += room.size()) {
    const size_t count = std::min(std::ssize(room), end - first);
    const float* values = room.data();
    if (is_stored_as_float(tensor.dtype())) {
      values = reinterpret_cast<const float*>(tensor.bytes().data()) + first;
    } else {
      tensor.read(first, {room.data(), count});
    }
    total += with_widest_vectors([=](auto) {
      uint64_t sum = 0;
      uint32_t weight = weight_at(first);
      for (const float value : std::span(values, count)) {
        sum += uint64_t{std::bit_cast<uint32_t>(std::isnan(value) ? NAN : value + 0.0F)} * weight;
        weight += kWeightStep;
      }
      return sum;
    });
  }
  return total;
}

}  // namespace

size_t fingerprint(const HostTensor& tensor) {
  std::atomic<uint64_t> total = 0;
  in_parallel(tensor.elements(), tensor.elements(), [&](int64_t first, int64_t end) {
    total += (is_float(tensor.dtype()) ? weighted_floats : weighted_integers)(tensor, first, end);
  });
  return total;
}

}  // namespace tbench
