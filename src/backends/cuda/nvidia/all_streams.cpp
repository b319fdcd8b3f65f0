#include "backends/cuda/nvidia/all_streams.hpp"

#include "base/error.hpp"

namespace tbench::cuda {
namespace {

/// The runtime has no such functions, and the module does not link the driver.
template <class Function>
Function* driver_function(const char* name) {
  constexpr unsigned kFirstVersion = 12050;
  void* address = nullptr;
  cudaDriverEntryPointQueryResult found{};
  const cudaError_t status = cudaGetDriverEntryPointByVersion(name, &address, kFirstVersion, cudaEnableDefault, &found);
  if (status != cudaSuccess || address == nullptr)
    throw Unsupported("timing your own kernel needs {}, which came with CUDA 12.5; update the NVIDIA driver", name);
  return reinterpret_cast<Function*>(address);
}

void check_driver(CUresult status, std::string_view call) {
  if (status != CUDA_SUCCESS) throw Error("{} failed (CUDA error {})", call, static_cast<int>(status));
}

}  // namespace

AllStreams::AllStreams()
    : record_(driver_function<CUresult(CUcontext, CUevent)>("cuCtxRecordEvent")),
      wait_(driver_function<CUresult(CUcontext, CUevent)>("cuCtxWaitEvent")),
      all_so_far_(make_event(cudaEventDisableTiming)) {
  check_driver(driver_function<CUresult(CUcontext*)>("cuCtxGetCurrent")(&context_), "cuCtxGetCurrent");
}

cudaEvent_t AllStreams::record() {
  check_driver(record_(context_, all_so_far_.get()), "cuCtxRecordEvent");
  return all_so_far_.get();
}

void AllStreams::hold_until(cudaEvent_t event) { check_driver(wait_(context_, event), "cuCtxWaitEvent"); }

void AllStreams::join_into(cudaStream_t stream) {
  check(cudaStreamWaitEvent(stream, record(), 0), "cudaStreamWaitEvent");
}

void AllStreams::fence() { hold_until(record()); }

}  // namespace tbench::cuda
