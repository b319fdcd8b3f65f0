#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/dtype.hpp"
#include "graph/program.hpp"

namespace tbench::simd {

/// A program over flat arrays, ready to run on the OpenMP team.
struct ElementwiseKernel {
  std::function<void(const void* const* inputs, void* const* outputs)> run;
  std::string name;  ///< such as "simd:avx2" or "libm"
};

struct ElementwiseTask {
  Program program;
  std::vector<DType> input_dtypes;
  std::vector<DType> output_dtypes;
  int64_t elements = 0;
};

/// One pass over memory with vector instructions.
ElementwiseKernel vector_kernel(const ElementwiseTask& task);
/// A scalar libm call for each element.
ElementwiseKernel libm_kernel(const ElementwiseTask& task);

}  // namespace tbench::simd
