#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "backends/cpu/simd/repeat.hpp"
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
  /// By input: how one that is smaller than the others is repeated.
  std::map<size_t, std::vector<Run>> repeats;
};

/// Below this, waking the team costs more than it saves. It is all threads or one, since libgomp ends the threads
/// that a smaller team leaves out, and the next kernel would pay for starting them again.
constexpr int64_t kElementsForTeam = 16384;

/// One pass over memory with vector instructions.
ElementwiseKernel vector_kernel(const ElementwiseTask& task);
/// For the threads of another kernel, each of which calls it on floats of its own, a multiple of kLoopMultiple.
using BlockKernel = std::function<void(const void* const* inputs, void* const* outputs, size_t count)>;
BlockKernel block_kernel(const Program& program);
/// A scalar libm call for each element.
ElementwiseKernel libm_kernel(const ElementwiseTask& task);
/// For a program `on_integers`, with no repeats.
ElementwiseKernel integer_kernel(const ElementwiseTask& task);

}  // namespace tbench::simd
