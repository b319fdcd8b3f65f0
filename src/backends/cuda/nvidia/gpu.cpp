#include "backends/cuda/nvidia/gpu.hpp"

#include <array>

#include "backends/cuda/nvidia/runtime.hpp"
#include "base/error.hpp"

namespace tbench::cuda {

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
    throw Unsupported("the NVIDIA driver finds no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES");
  }
  if (status != cudaSuccess) {
    throw Unsupported("the NVIDIA driver does not start: {}; check `nvidia-smi`", cudaGetErrorString(status));
  }
  return count;
}

Gpu find_gpu(int index) {
  const int count = count_gpus();
  if (index >= count) {
    throw Unsupported(
        "there is no cuda:{}: this machine has {}; check CUDA_VISIBLE_DEVICES, and that each rank has a "
        "GPU of its own",
        index, count == 1 ? "only cuda:0" : fmt::format("cuda:0 to cuda:{}", count - 1));
  }
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
  std::array<char, 32> address{};
  check(cudaDeviceGetPCIBusId(address.data(), address.size(), index), "cudaDeviceGetPCIBusId");
  return {.name = properties.name,
          .architecture = 10 * properties.major + properties.minor,
          .multiprocessors = properties.multiProcessorCount,
          .memory = static_cast<int64_t>(properties.totalGlobalMem),
          .l2_bytes = properties.l2CacheSize,
          .pci_address = address.data()};
}

}  // namespace tbench::cuda
