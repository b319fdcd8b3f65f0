#pragma once

// The CUDA runtime, with errors as exceptions and handles that free themselves.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace tbench::cuda {

/// Throws an Error that names `call` and the cause.
void check(cudaError_t status, std::string_view call);

template <auto Destroy>
struct Destroyer {
  void operator()(auto* handle) const { Destroy(handle); }
};
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using DeviceMemory = Owned<void*, cudaFree>;
using PinnedMemory = Owned<void*, cudaFreeHost>;
using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Replay = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

int64_t free_device_bytes();
/// Throws an Error with the needed and the available bytes.
DeviceMemory allocate_device(int64_t bytes);
Stream make_stream(unsigned flags);
Event make_event(unsigned flags = cudaEventDefault);

/// Copies in either direction, after all earlier work of the stream, and waits.
void copy_now(void* to, const void* from, int64_t bytes, cudaStream_t stream);

/// Records what `enqueue` launches on `stream` as a CUDA graph, ready to be launched.
Replay capture(cudaStream_t stream, const std::function<void()>& enqueue);

/// "9.19.0" for 91900, as cuDNN, cuBLASLt and NCCL number their releases.
std::string version_text(int64_t number);

}  // namespace tbench::cuda
