#include "base/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "base/error.hpp"

namespace tbench {
namespace {

constexpr std::array<std::string_view, 5> kNames{"f32", "tf32", "bf16", "f16", "i32"};

uint16_t float_to_bf16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if (std::isnan(value)) return (bits >> 16) | 0x40;
  return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

float bf16_to_float(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

uint16_t float_to_f16(float value) {
  const uint32_t sign = (std::bit_cast<uint32_t>(value) >> 16) & 0x8000;
  const float magnitude = std::fabs(value);
  if (std::isnan(value)) return sign | 0x7e00;
  if (magnitude >= 65520.0F) return sign | 0x7c00;
  if (magnitude < 0x1p-14F) return sign | static_cast<uint32_t>(std::nearbyint(magnitude * 0x1p24F));
  const uint32_t rebiased = std::bit_cast<uint32_t>(magnitude) - ((127 - 15) << 23);
  return sign | ((rebiased + 0xfff + ((rebiased >> 13) & 1)) >> 13);
}

}  // namespace

float f16_to_float(uint16_t bits) {
  const uint32_t rest = bits & 0x7fff;
  float magnitude = std::bit_cast<float>((rest << 13) + ((127 - 15) << 23));
  if (rest < 0x400) magnitude = static_cast<float>(rest) * 0x1p-24F;
  if (rest >= 0x7c00) magnitude = rest == 0x7c00 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

std::string_view name_of(DType dtype) { return kNames.at(static_cast<size_t>(dtype)); }

DType dtype_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) throw Error("unknown dtype '{}'", name);
  return static_cast<DType>(found - kNames.begin());
}

int size_of(DType dtype) { return is_half(dtype) ? 2 : 4; }

double largest_of(DType dtype) {
  if (dtype == DType::i32) return INT32_MAX;
  return dtype == DType::f16 ? 65504 : (dtype == DType::bf16 ? 0x1.fep127 : FLT_MAX);
}

float round_to(DType dtype, float value) {
  if (dtype == DType::bf16) return bf16_to_float(float_to_bf16(value));
  if (dtype == DType::f16) return f16_to_float(float_to_f16(value));
  return dtype == DType::i32 ? std::nearbyint(value) : value;
}

void pack(DType dtype, std::span<const float> values, void* packed) {
  if (is_half(dtype)) {
    std::ranges::transform(values, static_cast<uint16_t*>(packed), dtype == DType::bf16 ? float_to_bf16 : float_to_f16);
  } else if (dtype == DType::i32) {
    std::ranges::transform(values, static_cast<int32_t*>(packed), [](float value) { return std::lrint(value); });
  } else {
    std::memcpy(packed, values.data(), values.size_bytes());
  }
}

void unpack(DType dtype, const void* packed, std::span<float> values) {
  if (is_half(dtype)) {
    const std::span halves(static_cast<const uint16_t*>(packed), values.size());
    std::ranges::transform(halves, values.begin(), dtype == DType::bf16 ? bf16_to_float : f16_to_float);
  } else if (dtype == DType::i32) {
    std::copy_n(static_cast<const int32_t*>(packed), values.size(), values.begin());
  } else {
    std::memcpy(values.data(), packed, values.size_bytes());
  }
}

}  // namespace tbench
