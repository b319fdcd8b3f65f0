#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tbench {

/// `tf32` is stored as `f32`, and lets products be rounded. `i32` is for class labels only.
enum class DType { f32, tf32, bf16, f16, i32 };

std::string_view name_of(DType dtype);
/// Takes the name that `name_of` gives; the suite resolves other spellings.
DType dtype_named(std::string_view name);
int size_of(DType dtype);
inline bool is_half(DType dtype) { return dtype == DType::bf16 || dtype == DType::f16; }

/// The largest finite value.
double largest_of(DType dtype);
/// The nearest value that `dtype` can store, ties to even.
float round_to(DType dtype, float value);

/// Convert between floats and as many packed elements of `dtype`.
void pack(DType dtype, std::span<const float> values, void* packed);
void unpack(DType dtype, const void* packed, std::span<float> values);

float f16_to_float(uint16_t bits);

}  // namespace tbench
