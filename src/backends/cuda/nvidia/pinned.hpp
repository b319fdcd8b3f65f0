#pragma once

#include "backends/cuda/nvidia/gpu.hpp"
#include "backends/cuda/nvidia/runtime.hpp"

namespace tbench::cuda {

struct PinnedAllocation {
  PinnedMemory memory;
  /// False where NVML cannot tell which CPUs are next to the GPU, or this process may use none of them.
  bool is_beside_gpu;
};

/// Host memory that the GPU reads directly, on the GPU's own NUMA node. From another node, copies are slower.
PinnedAllocation allocate_pinned(const Gpu& gpu, int64_t bytes);

}  // namespace tbench::cuda
