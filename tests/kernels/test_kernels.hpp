#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "support/files.hpp"

namespace tbench::test {

inline std::filesystem::path test_kernel_library() {
  return build_folder() / "tests/kernels/libtbench_test_kernels.so";
}

/// The `impl` for a function of kernels.c.
inline std::string test_kernel(std::string_view symbol) {
  return test_kernel_library().string() + ":" + std::string(symbol);
}

}  // namespace tbench::test
