#include "backends/cuda/nvidia/pinned.hpp"

#include <cstring>
#include <future>

#include "backends/cuda/nvidia/nvml.hpp"
#include "machine/topology.hpp"

namespace tbench::cuda {

// Linux puts a page on the node of the thread that first asks for it. A memory policy would say so more directly, but
// containers forbid that call. A thread of its own leaves the caller's CPUs as they are.
PinnedAllocation allocate_pinned(const Gpu& gpu, int64_t bytes) {
  int device = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  const auto allocate = [&, cpus = cpus_beside(gpu)] {
    const bool is_beside_gpu = !cpus.empty() && run_on(cpus);
    check(cudaSetDevice(device), "cudaSetDevice");
    void* memory = nullptr;
    check(cudaMallocHost(&memory, bytes), "cudaMallocHost");
    std::memset(memory, 0, bytes);
    return PinnedAllocation{PinnedMemory(memory), is_beside_gpu};
  };
  return std::async(std::launch::async, allocate).get();
}

}  // namespace tbench::cuda
