#include "backends/cuda/nvidia/runtime.hpp"

#include "base/error.hpp"

namespace tbench::cuda {

void check(cudaError_t status, std::string_view call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or a library's next check would take the error for its own
  throw Error("{} failed: {} (CUDA error {})", call, cudaGetErrorString(status), static_cast<int>(status));
}

int64_t free_device_bytes() {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return free;
}

DeviceMemory allocate_device(int64_t bytes) {
  if (bytes == 0) return nullptr;
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw Error(
        "the case needs {:.2f} GB of GPU memory, and {:.2f} GB are available; make it smaller, or stop what "
        "else uses the GPU",
        bytes / 1e9, free_device_bytes() / 1e9);
  }
  check(status, "cudaMalloc");
  return DeviceMemory(memory);
}

Stream make_stream(unsigned flags) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, flags), "cudaStreamCreateWithFlags");
  return Stream(stream);
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "cudaEventCreateWithFlags");
  return Event(event);
}

void copy_now(void* to, const void* from, int64_t bytes, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "cudaMemcpyAsync");
  check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
}

Replay capture(cudaStream_t stream, const std::function<void()>& enqueue) {
  // Relaxed, since NCCL's threads and the libraries' lazy loading make calls that the stricter modes forbid.
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
  cudaGraph_t recorded = nullptr;
  try {
    enqueue();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &recorded) == cudaSuccess) cudaGraphDestroy(recorded);
    cudaGetLastError();
    throw;
  }
  check(cudaStreamEndCapture(stream, &recorded), "cudaStreamEndCapture");
  const Owned<cudaGraph_t, cudaGraphDestroy> graph(recorded);

  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiate(&instance, graph.get(), 0), "cudaGraphInstantiate");
  Replay replay(instance);
  check(cudaGraphUpload(instance, stream), "cudaGraphUpload");  // or the first launch would pay for it
  return replay;
}

std::string version_text(int64_t number) {
  return fmt::format("{}.{}.{}", number / 10000, number / 100 % 100, number % 100);
}

}  // namespace tbench::cuda
