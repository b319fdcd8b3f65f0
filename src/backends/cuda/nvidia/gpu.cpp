#include "backends/cuda/nvidia/gpu.hpp"

#include <fmt/ranges.h>

#include <array>
#include <span>

#include "backends/cuda/nvidia/runtime.hpp"
#include "base/error.hpp"

namespace tbench::cuda {
namespace {

std::string uuid_text(const cudaUUID_t& uuid) {
  const auto part = [&](size_t first, size_t count) {
    return fmt::format("{:02x}", fmt::join(std::span(reinterpret_cast<const uint8_t*>(uuid.bytes) + first, count), ""));
  };
  return fmt::format("{}-{}-{}-{}-{}", part(0, 4), part(4, 2), part(6, 2), part(8, 2), part(10, 6));
}

}  // namespace

int count_gpus() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (driver == 0 || status == cudaErrorStubLibrary) {
    throw Unsupported(
        "no NVIDIA driver is installed: the libcuda.so.1 that was found is only the toolkit's stub; "
        "install the driver, and take the stub's folder out of LD_LIBRARY_PATH");
  }
  if (status == cudaErrorInsufficientDriver) {
    throw Unsupported(
        "the NVIDIA driver supports CUDA {}.{}, and this tbench was built with CUDA {}; update the driver",
        driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
  }
  if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0)) {
    throw Unsupported(
        "the NVIDIA driver finds no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES, and under MIG that an instance "
        "exists");
  }
  if (status != cudaSuccess) {
    throw Unsupported("the NVIDIA driver does not start: {}; check `nvidia-smi`", cudaGetErrorString(status));
  }
  return count;
}

Gpu find_gpu(int index) {
  const int count = count_gpus();
  if (index >= count) {
    const bool is_divided = find_gpu(0).is_mig();
    throw Unsupported("there is no cuda:{}: this machine has {}; {}", index,
                      count == 1 ? "only cuda:0" : fmt::format("cuda:0 to cuda:{}", count - 1),
                      is_divided ? "under MIG a process does not see all instances, so name one from `nvidia-smi -L` "
                                   "in the case's `env`, as CUDA_VISIBLE_DEVICES"
                                 : "check CUDA_VISIBLE_DEVICES, and that each rank has a GPU of its own");
  }
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
  std::array<char, 32> address{};
  check(cudaDeviceGetPCIBusId(address.data(), address.size(), index), "cudaDeviceGetPCIBusId");
  int mode = 0;
  check(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, index), "cudaDeviceGetAttribute");
  Gpu gpu{.name = properties.name,
          .architecture = 10 * properties.major + properties.minor,
          .multiprocessors = properties.multiProcessorCount,
          .memory = static_cast<int64_t>(properties.totalGlobalMem),
          .l2_bytes = properties.l2CacheSize,
          .pci_address = address.data(),
          .is_exclusive = mode == cudaComputeModeExclusiveProcess};
  gpu.uuid = (gpu.is_mig() ? "MIG-" : "GPU-") + uuid_text(properties.uuid);
  return gpu;
}

void open_gpu(const Gpu& gpu, int index) {
  const cudaError_t status = cudaSetDevice(index);
  if (status == cudaErrorDevicesUnavailable && gpu.is_exclusive) {
    cudaGetLastError();
    throw Error("cuda:{} is in exclusive-process mode, and another process has it; `nvidia-smi` names that one", index);
  }
  check(status, "cudaSetDevice");
}

}  // namespace tbench::cuda
