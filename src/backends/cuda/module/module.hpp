#pragma once

// What the CUDA module offers to the program that loads it. Both come from one build, so C++ types may cross.

#include <memory>

#include "backends/backend.hpp"
#include "base/params.hpp"

namespace tbench::cuda {

/// Raise it with any change to this struct or to a type that its functions take or return.
constexpr int kModuleVersion = 2;

struct Module {
  int version;  ///< stays the first member
  std::unique_ptr<Executable> (*compile)(const Graph&, const CompileOptions&);
  Params (*describe_gpus)();
};

}  // namespace tbench::cuda

/// The module's one exported symbol.
extern "C" const tbench::cuda::Module* tbench_cuda_module();
