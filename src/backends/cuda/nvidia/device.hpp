#pragma once

#include "backends/cuda/nvidia/cublas.hpp"
#include "backends/cuda/nvidia/cudnn.hpp"
#include "backends/cuda/nvidia/gpu.hpp"
#include "backends/cuda/nvidia/nccl.hpp"
#include "backends/cuda/nvidia/nvrtc.hpp"

namespace tbench::cuda {

/// One case's hold on a GPU, which may be absent, and on the libraries that supply its calls.
struct Device {
  Device(Gpu found, Stream own_stream, DType dtype)
      : gpu(std::move(found)), stream(std::move(own_stream)), cudnn(gpu, stream.get(), dtype), cublas(gpu, dtype) {}

  Gpu gpu;
  Stream stream;  ///< null for an absent GPU
  Cudnn cudnn;
  Cublas cublas;
  KernelSet kernels;
  Communicator communicator;
};

}  // namespace tbench::cuda
