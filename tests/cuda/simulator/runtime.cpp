// The CUDA runtime: devices and memory.
#include <cuda_runtime_api.h>
#include <sched.h>

#include <atomic>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

#include "simulator.hpp"

namespace tbench::simulator {
namespace {

Counters counted;
std::atomic<int64_t> throttle_readings;
std::map<const char*, int64_t> allocations;

template <class T>
cudaError_t give(T* place, T value) {
  *place = value;
  return cudaSuccess;
}

}  // namespace

Settings& settings() {
  static Settings current;
  return current;
}

Counters counters() {
  counted.throttle_readings = throttle_readings;
  return counted;
}

Counters& counters_to_change() { return counted; }

void count_throttle_reading() { ++throttle_readings; }

void reset() {
  settings() = {};
  counted = {};
  throttle_readings = 0;
  forget_queued_work();
}

bool is_on_device(const void* first, int64_t bytes) {
  const auto* start = static_cast<const char*>(first);
  auto allocation = allocations.upper_bound(start);
  if (allocation == allocations.begin()) return false;
  --allocation;
  return start + bytes <= allocation->first + allocation->second;
}

double load_element(const void* tensor, DType dtype, int64_t index) {
  return traits_of(dtype).load(static_cast<const char*>(tensor) + index * size_of(dtype));
}

void store_element(void* tensor, DType dtype, int64_t index, double value) {
  traits_of(dtype).store(value, static_cast<char*>(tensor) + index * size_of(dtype));
}

double as_tf32(double value) {
  return std::bit_cast<float>((std::bit_cast<uint32_t>(static_cast<float>(value)) + 0x1000U) & ~0x1fffU);
}

}  // namespace tbench::simulator

using namespace tbench::simulator;

const char* cudaGetErrorString(cudaError_t /*error*/) { return "simulated error"; }
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaDriverGetVersion(int* version) { return give(version, CUDART_VERSION); }
cudaError_t cudaGetDeviceCount(int* count) {
  return settings().gpus == 0 ? cudaErrorNoDevice : give(count, settings().gpus);
}
cudaError_t cudaSetDevice(int device) {
  return start_using(device) ? give(&counted.device, device) : cudaErrorDevicesUnavailable;
}
cudaError_t cudaGetDevice(int* device) { return give(device, counted.device); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  std::strcpy(properties->name, settings().is_mig ? "Simulated GPU MIG 1g.8gb" : "Simulated GPU");
  properties->uuid = {{'\xab', static_cast<char>(device)}};
  properties->major = 9;
  properties->multiProcessorCount = settings().multiprocessors;
  properties->totalGlobalMem = int64_t{8} << 30;
  properties->l2CacheSize = 1 << 20;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  if (attribute != cudaDevAttrComputeMode) return cudaErrorInvalidValue;
  return give<int>(value, server_has("exclusive") ? cudaComputeModeExclusiveProcess : cudaComputeModeDefault);
}

cudaError_t cudaDeviceGetPCIBusId(char* address, int length, int device) {
  std::snprintf(address, length, "0000:%02X:00.0", device);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) { return give<size_t>(free, *total = settings().free_bytes); }

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  if (bytes > settings().free_bytes) return cudaErrorMemoryAllocation;
  *memory = std::aligned_alloc(256, (bytes + 255) / 256 * 256);
  allocations[static_cast<char*>(*memory)] = bytes;
  return cudaDeviceSynchronize();
}

cudaError_t cudaFree(void* memory) {
  const cudaError_t status = cudaDeviceSynchronize();
  allocations.erase(static_cast<char*>(memory));
  std::free(memory);
  return status;
}

cudaError_t cudaMallocHost(void** memory, size_t bytes) {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  std::memcpy(&counted.cpus_of_pinning, &cpus, sizeof counted.cpus_of_pinning);
  return give(memory, std::malloc(bytes));
}

cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  if (is_on_device(to, bytes) == is_on_device(from, bytes)) return cudaErrorInvalidValue;
  if (is_on_device(from, bytes)) counted.bytes_to_host += bytes;
  submit(stream, kCopyTime, [=] { std::memcpy(to, from, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t bytes, cudaStream_t stream) {
  if (!is_on_device(memory, bytes)) return cudaErrorInvalidValue;
  counted.cleared_bytes += bytes;
  submit(stream, kCopyTime, [=] { std::memset(memory, value, bytes); });
  return cudaSuccess;
}
