#pragma once

#include <cuda.h>

#include "backends/cuda/nvidia/runtime.hpp"

namespace tbench::cuda {

/// Orders work across every stream of this process on the current GPU, those that tbench knows nothing of included.
/// The GPU does the waiting, and the host goes on.
class AllStreams {
 public:
  /// Throws Unsupported if the driver is too old for that.
  AllStreams();

  /// What is queued from now on, on any stream, starts after `event`.
  void hold_until(cudaEvent_t event);
  /// What is queued on `stream` from now on starts after all that is queued so far.
  void join_into(cudaStream_t stream);
  /// The same for every stream.
  void fence();

 private:
  cudaEvent_t record();

  CUcontext context_ = nullptr;
  CUresult (*record_)(CUcontext, CUevent);
  CUresult (*wait_)(CUcontext, CUevent);
  Event all_so_far_;
};

}  // namespace tbench::cuda
