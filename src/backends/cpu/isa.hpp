#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/dtype.hpp"

namespace tbench::cpu {

/// Keeps oneDNN and the SIMD kernels at or below `isa`, a value of that key; empty is no limit. oneDNN takes one limit
/// for the life of a process. Returns a warning if the CPU does not reach it.
std::optional<std::string> limit_instruction_set(std::string_view isa);

/// Whether the allowed instructions multiply in `dtype`, and need not convert to f32 first.
bool multiplies_natively(DType dtype);

/// Whether the SIMD kernels in use may add four products of bytes in one instruction.
bool has_vnni();

/// Whether oneDNN generates code for `dtype` under the allowed instructions, if only by emulation.
bool onednn_has_code_for(DType dtype);

}  // namespace tbench::cpu
