#pragma once

#include <string>
#include <string_view>

namespace tbench::simd {

/// Keeps every SIMD kernel that is made from now on at or below `isa`, a value of that key; empty lifts the limit.
void limit_isa(std::string_view isa);

/// The instruction set in use, such as "avx2".
std::string current_isa();

}  // namespace tbench::simd
