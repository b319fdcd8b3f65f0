#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace tbench {

/// `tf32` is stored as `f32`, and lets products be rounded. `f8` is E4M3, which saturates. A switch over these has
/// no default, so that the compiler finds each place that a new one must reach.
enum class DType { f32, tf32, bf16, f16, f8, i8, i16, i32, i64, u8, u16, u32, boolean };

enum class NumberKind { floating, integer, truth };

struct DTypeTraits {
  DType dtype;
  std::string_view name;
  NumberKind kind;
  int bytes;
  double lowest, largest;  ///< finite, and for integers exact in a double
  /// What the check allows: the relative error of a stored value and of a factor of a product, and the absolute error
  /// of a tiny value.
  double rounding, product_rounding, underflow;
  std::string_view npy_code;  ///< empty where NumPy has no such type
  void (*to_floats)(const void* stored, std::span<float> values);
  void (*from_floats)(std::span<const float> values, void* stored);
  /// One element, exactly.
  double (*load)(const void* stored);
  void (*store)(double value, void* stored);
};

std::span<const DTypeTraits> all_dtypes();
inline const DTypeTraits& traits_of(DType dtype) { return all_dtypes()[static_cast<size_t>(dtype)]; }

inline std::string_view name_of(DType dtype) { return traits_of(dtype).name; }
/// Takes the name that `name_of` gives; the suite resolves other spellings.
DType dtype_named(std::string_view name);
inline int size_of(DType dtype) { return traits_of(dtype).bytes; }
inline bool is_float(DType dtype) { return traits_of(dtype).kind == NumberKind::floating; }
inline bool is_integer(DType dtype) { return traits_of(dtype).kind == NumberKind::integer; }
inline bool is_half(DType dtype) { return is_float(dtype) && size_of(dtype) == 2; }
inline bool is_stored_as_float(DType dtype) { return dtype == DType::f32 || dtype == DType::tf32; }

/// What `dtype` stores for `value`: the nearest float, ties to even, or the whole part.
double round_to(DType dtype, double value);

/// Fills what a kernel has yet to write: NaN in a float, and in any other type a value that is rare or invalid.
inline std::byte poison_of(DType dtype) { return is_float(dtype) ? std::byte{0xff} : std::byte{0x80}; }

}  // namespace tbench
