#include "workloads/weight_rows.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "base/vectors.hpp"

namespace tbench {
namespace {

void for_each_row(const RowReader& read, const Shape& shape,
                  const std::function<void(int64_t, std::span<float>)>& visit) {
  const int64_t elements = element_count(shape);
  in_parallel(elements / shape.back(), elements, [&](int64_t row, int64_t end) {
    for (std::vector<float> values(shape.back()); row < end; ++row) {
      read(row, values);
      visit(row, values);
    }
  });
}

void find_scales(std::span<const float> row, bool has_nibbles, std::span<float> scales) {
  with_widest_vectors([=, size = row.size() / scales.size()](auto) {
    for (size_t group = 0; group < scales.size(); ++group) {
      const float* values = &row[group * size];
      uint32_t largest = 0;  // with the sign as its lowest bit, so that integers compare by size
      for (size_t i = 0; i < size; ++i) {
        const uint32_t turned = std::rotl(std::bit_cast<uint32_t>(values[i]), 1);
        largest = turned > largest ? turned : largest;
      }
      const auto extreme = std::bit_cast<float>(std::rotr(largest, 1));
      scales[group] = has_nibbles ? extreme / -8 : std::fabs(extreme) / 127;
    }
  });
}

/// Turns each value into its code.
void divide_and_round(std::span<float> row, std::span<const float> scales, float least, float most) {
  with_widest_vectors([=, size = row.size() / scales.size()](auto) {
    constexpr float kRounder = 0x1.8p23F;  // a sum with it has no fraction
    for (size_t group = 0; group < scales.size(); ++group) {
      float* values = &row[group * size];
      const float scale = scales[group] != 0 ? scales[group] : INFINITY;
#pragma omp simd
      for (size_t i = 0; i < size; ++i) {
        const float code = values[i] / scale + kRounder - kRounder;
        values[i] = code > least ? (code < most ? code : most) : least;
      }
    }
  });
}

void store_codes(std::span<const float> codes, bool has_nibbles, uint8_t* bytes) {
  with_widest_vectors([=](auto) {
    if (has_nibbles) {  // NOLINT(bugprone-branch-clone): it does not look into OpenMP's loops
#pragma omp simd
      for (size_t i = 0; i < codes.size() / 2; ++i)
        bytes[i] = static_cast<int>(codes[2 * i] + 16 * codes[2 * i + 1] + 0x88);
    } else {
#pragma omp simd
      for (size_t i = 0; i < codes.size(); ++i) bytes[i] = static_cast<int>(codes[i]);
    }
  });
}

}  // namespace

void draw_row(uint64_t seed, int64_t row, std::span<float> values) {
  constexpr float kMeanOfFourBytes = 510, kDeviationOfFourBytes = 147.8F;
  const uint64_t salt = Random(seed + row).next();
  with_widest_vectors([=, unit = 1 / (kDeviationOfFourBytes * std::sqrt(static_cast<float>(values.size())))](auto) {
#pragma omp simd
    for (int index = 0; index < static_cast<int>(values.size()); ++index) {
      uint32_t bits = (index + static_cast<uint32_t>(salt)) * 0x9e3779b1U;
      bits = (bits ^ bits >> 15 ^ static_cast<uint32_t>(salt >> 32)) * 0x85ebca77U;
      bits = (bits ^ bits >> 13) * 0xc2b2ae3dU;
      bits ^= bits >> 16;
      const uint32_t pairs = (bits & 0x00ff00ffU) + (bits >> 8 & 0x00ff00ffU);
      values[index] = (static_cast<int>((pairs & 0xffffU) + (pairs >> 16)) - kMeanOfFourBytes) * unit;
    }
  });
}

HostTensor rounded_rows(const RowReader& read, const Shape& shape, DType dtype) {
  HostTensor all(dtype, shape);
  for_each_row(read, shape, [&](int64_t row, std::span<float> values) { all.write(row * shape.back(), values); });
  return all;
}

QuantisedWeight quantised_rows(const RowReader& read, const Shape& shape, const WeightFormat& format) {
  const bool has_nibbles = format.stored == DType::u8;
  const int64_t row_bytes = shape[1] / (has_nibbles ? 2 : 1);
  const int64_t groups = shape[1] / format.group;
  QuantisedWeight weight{{format.stored, {shape[0], row_bytes}}, {DType::f16, {shape[0], groups}}};
  for_each_row(read, shape, [&](int64_t row, std::span<float> values) {
    std::vector<float> scales(groups);
    find_scales(values, has_nibbles, scales);
    weight.scales.write(row * groups, scales);
    weight.scales.read(row * groups, scales);
    divide_and_round(values, scales, has_nibbles ? -8 : -127, has_nibbles ? 7 : 127);
    store_codes(values, has_nibbles, reinterpret_cast<uint8_t*>(&weight.codes.bytes()[row * row_bytes]));
  });
  return weight;
}

}  // namespace tbench
