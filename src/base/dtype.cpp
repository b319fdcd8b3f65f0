#include "base/dtype.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/error.hpp"

namespace tbench {
namespace {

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

float f16_to_float(uint16_t bits) {
  const uint32_t rest = bits & 0x7fff;
  float magnitude = std::bit_cast<float>((rest << 13) + ((127 - 15) << 23));
  if (rest < 0x400) magnitude = static_cast<float>(rest) * 0x1p-24F;
  if (rest >= 0x7c00) magnitude = rest == 0x7c00 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

uint8_t float_to_f8(float value) {
  const uint32_t sign = std::signbit(value) ? 0x80 : 0;
  const float magnitude = std::min(std::fabs(value), 448.0F);
  if (std::isnan(value)) return 0x7f;
  if (magnitude < 0x1p-6F) return sign | static_cast<uint32_t>(std::nearbyint(magnitude * 0x1p9F));
  const uint32_t rebiased = std::bit_cast<uint32_t>(magnitude) - ((127 - 7) << 23);
  return sign | ((rebiased + 0x7ffff + ((rebiased >> 20) & 1)) >> 20);
}

float f8_to_float(uint8_t bits) {
  const uint32_t rest = bits & 0x7f;
  const float magnitude = rest < 8 ? rest * 0x1p-9F : std::bit_cast<float>((rest << 20) + ((127 - 7) << 23));
  return rest == 0x7f ? NAN : ((bits & 0x80) != 0 ? -magnitude : magnitude);
}

float same(float value) { return value; }

/// The whole part, or the nearer end of the range; 0 for NaN.
template <class Integer>
Integer whole_part(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return std::isnan(value) ? 0 : static_cast<Integer>(std::max<double>(value, Limits::min()));
}

template <class Integer>
double widened(Integer value) {
  return static_cast<double>(value);
}

uint8_t truth_of(double value) { return value != 0; }

/// Fills in a row's size and conversions.
template <class Stored, auto decode, auto encode>
constexpr DTypeTraits stored_as(DTypeTraits row) {
  row.bytes = sizeof(Stored);
  row.to_floats = [](const void* stored, std::span<float> values) {
    for (size_t i = 0; i < values.size(); ++i) values[i] = decode(static_cast<const Stored*>(stored)[i]);
  };
  row.from_floats = [](std::span<const float> values, void* stored) {
    for (size_t i = 0; i < values.size(); ++i) static_cast<Stored*>(stored)[i] = encode(values[i]);
  };
  row.load = [](const void* stored) -> double { return decode(*static_cast<const Stored*>(stored)); };
  row.store = [](double value, void* stored) { *static_cast<Stored*>(stored) = encode(value); };
  return row;
}

template <class Integer>
constexpr DTypeTraits integers(DType dtype, std::string_view name, double lowest, double largest,
                               std::string_view npy_code) {
  return stored_as<Integer, widened<Integer>, whole_part<Integer>>(
      {dtype, name, NumberKind::integer, 0, lowest, largest, 0, 0, 0, npy_code});
}

/// Arithmetic in f32 may give 0 for less. Exponentials do so a little above the smallest normal number.
constexpr double kFlushed = 0x1p-124;
constexpr auto kFloating = NumberKind::floating;

// In f32 a rounding is allowed 8 ULP, which leaves room for a 4 ULP function; a half type gets 1 ULP. Tensor cores may
// cut both factors of a tf32 product to 10 bits without rounding, and add up f8 products in about 13.
// clang-format off
constexpr DTypeTraits kDTypes[] = {
    stored_as<float, same, same>({DType::f32, "f32", kFloating, 0, -FLT_MAX, FLT_MAX, 0x1p-20, 0x1p-20, kFlushed, "f4"}),
    stored_as<float, same, same>({DType::tf32, "tf32", kFloating, 0, -FLT_MAX, FLT_MAX, 0x1p-20, 0x1p-9, kFlushed, "f4"}),
    stored_as<uint16_t, bf16_to_float, float_to_bf16>(
        {DType::bf16, "bf16", kFloating, 0, -0x1.fep127, 0x1.fep127, 0x1p-7, 0x1p-7, kFlushed, ""}),
    stored_as<uint16_t, f16_to_float, float_to_f16>(
        {DType::f16, "f16", kFloating, 0, -65504, 65504, 0x1p-10, 0x1p-10, 0x1p-23, "f2"}),
    stored_as<uint8_t, f8_to_float, float_to_f8>({DType::f8, "f8", kFloating, 0, -448, 448, 0x1p-3, 0x1p-9, 0x1p-9, ""}),
    integers<int8_t>(DType::i8, "i8", INT8_MIN, INT8_MAX, "i1"),
    integers<int16_t>(DType::i16, "i16", INT16_MIN, INT16_MAX, "i2"),
    integers<int32_t>(DType::i32, "i32", INT32_MIN, INT32_MAX, "i4"),
    integers<int64_t>(DType::i64, "i64", 1 - 0x1p53, 0x1p53 - 1, "i8"),
    integers<uint8_t>(DType::u8, "u8", 0, 255, "u1"),
    integers<uint16_t>(DType::u16, "u16", 0, UINT16_MAX, "u2"),
    integers<uint32_t>(DType::u32, "u32", 0, UINT32_MAX, "u4"),
    stored_as<uint8_t, widened<uint8_t>, truth_of>({DType::boolean, "bool", NumberKind::truth, 0, 0, 1, 0, 0, 0, "b1"}),
};
// clang-format on

}  // namespace

std::span<const DTypeTraits> all_dtypes() { return kDTypes; }

DType dtype_named(std::string_view name) {
  const auto* found = std::ranges::find(kDTypes, name, &DTypeTraits::name);
  if (found == std::end(kDTypes)) throw Error("unknown dtype '{}'", name);
  return found->dtype;
}

double round_to(DType dtype, double value) {
  alignas(8) std::byte stored[8];
  traits_of(dtype).store(value, stored);
  return traits_of(dtype).load(stored);
}

}  // namespace tbench
