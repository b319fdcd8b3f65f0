#pragma once

// Loops that run one CPU at its limit, with the widest vectors that it has.

#include <cstddef>
#include <cstdint>
#include <span>

namespace tbench {

/// Independent f32 multiply-adds in registers. Returns how many floating-point operations it did.
double multiply_add_loop(int64_t trips);
/// The same with factors from the first cache, as in the innermost loop of a matrix product.
void loaded_multiply_add_loop(int64_t trips);

/// Each takes memory that is aligned to, and a multiple of, `kLoopBlockBytes`, and returns the bytes that it moved.
constexpr size_t kLoopBlockBytes = 1024;
double read_loop(std::span<std::byte> memory);
/// From the first half to the second.
double copy_loop(std::span<std::byte> memory);

}  // namespace tbench
