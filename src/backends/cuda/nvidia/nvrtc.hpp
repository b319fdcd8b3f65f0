#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/cuda/kernels/kernel.hpp"
#include "backends/cuda/nvidia/call.hpp"

namespace tbench::cuda {

/// The generated kernels of a case, compiled as one program. It must outlive its calls.
class KernelSet {
 public:
  std::unique_ptr<Call> add(const Kernel& kernel);
  /// Needs no GPU.
  void compile(int architecture);
  void load();

  cudaKernel_t loaded(size_t index) const { return kernels_.at(index); }

 private:
  std::map<std::string, size_t> indices_;  ///< by definition
  std::string source_;
  std::vector<char> binary_;
  Owned<cudaLibrary_t, cudaLibraryUnload> library_;
  std::vector<cudaKernel_t> kernels_;
};

/// Such as "13.0".
std::string nvrtc_version();

/// Lets cuDNN plan the engines that it compiles at run time, on a machine with no driver, by loading the toolkit's
/// stand-in for one. False where there is neither.
bool load_driver_or_stub();

}  // namespace tbench::cuda
