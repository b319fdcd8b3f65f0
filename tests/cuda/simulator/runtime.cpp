// The CUDA runtime: memory, one stream, events and graphs.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <stdexcept>
#include <utility>
#include <vector>

#include "simulator.hpp"

// NOLINTBEGIN(bugprone-forward-declaration-namespace)
struct CUstream_st {};
struct CUevent_st {
  double microseconds = 0;
};
struct CUgraph_st {
  std::vector<std::function<void()>> work;
};
struct CUgraphExec_st : CUgraph_st {};
// NOLINTEND(bugprone-forward-declaration-namespace)

namespace tbench::simulator {
namespace {

Counters counted;
std::atomic<int64_t> throttle_readings;
std::map<const char*, int64_t> allocations;
std::vector<std::function<void()>> queue;
CUgraph_st* capturing = nullptr;
/// The GPU's clock, and how far the host has got on the same scale.
double now = 0;
double host_now = 0;

/// Nothing that is queued from here on can start before the host has queued it.
void queue_arrival() {
  queue.emplace_back([arrival = host_now] { now = std::max(now, arrival); });
}

cudaError_t finish() {
  if (capturing != nullptr) return cudaErrorStreamCaptureUnsupported;
  for (const auto& work : std::exchange(queue, {})) work();
  host_now = std::max(host_now, now);
  return cudaSuccess;
}

template <class T>
cudaError_t give(T* place, T value) {
  *place = value;
  return cudaSuccess;
}

template <class T>
cudaError_t destroy(T* object) {
  delete object;
  return finish();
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

void count_throttle_reading() { ++throttle_readings; }

void reset() {
  settings() = {};
  counted = {};
  throttle_readings = 0;
  queue.clear();
}

void submit(const void* stream, double microseconds, std::function<void()> work) {
  if (stream == nullptr) throw std::logic_error("work on the default stream");
  queue_arrival();
  (capturing != nullptr ? capturing->work : queue).emplace_back([microseconds, work = std::move(work)] {
    work();
    now += microseconds;
  });
}

bool is_capturing() { return capturing != nullptr; }

void spend_on_host(double microseconds) { host_now += microseconds; }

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
cudaError_t cudaSetDevice(int device) { return give(&counted.device, device); }
cudaError_t cudaGetDevice(int* device) { return give(device, counted.device); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  std::strcpy(properties->name, "Simulated GPU");
  properties->major = 9;
  properties->multiProcessorCount = settings().multiprocessors;
  properties->totalGlobalMem = int64_t{8} << 30;
  properties->l2CacheSize = 1 << 20;
  return cudaSuccess;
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
  return finish();
}

cudaError_t cudaFree(void* memory) {
  const cudaError_t status = finish();
  allocations.erase(static_cast<char*>(memory));
  std::free(memory);
  return status;
}

cudaError_t cudaMallocHost(void** memory, size_t bytes) { return give(memory, std::calloc(bytes, 1)); }
cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  if (is_on_device(to, bytes) == is_on_device(from, bytes)) return cudaErrorInvalidValue;
  submit(stream, kCopyTime, [=] { std::memcpy(to, from, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t bytes, cudaStream_t stream) {
  if (!is_on_device(memory, bytes)) return cudaErrorInvalidValue;
  counted.cleared_bytes += bytes;
  submit(stream, kCopyTime, [=] { std::memset(memory, value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return give(stream, new CUstream_st);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) { return finish(); }

cudaError_t cudaEventCreate(cudaEvent_t* event) { return give(event, new CUevent_st); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  finish();
  return destroy(event);
}

cudaError_t cudaEventQuery(cudaEvent_t /*event*/) { return settings().link_is_down ? cudaErrorNotReady : finish(); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  submit(stream, 0, [=] { event->microseconds = now; });
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return give<float>(milliseconds, (end->microseconds - start->microseconds) / 1000);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t /*stream*/, cudaStreamCaptureMode /*mode*/) {
  return settings().captures ? give(&capturing, new CUgraph_st) : cudaErrorStreamCaptureUnsupported;
}

cudaError_t cudaStreamEndCapture(cudaStream_t /*stream*/, cudaGraph_t* graph) {
  return give(graph, std::exchange(capturing, nullptr));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long /*flags*/) {
  ++counted.graphs_recorded;
  return give(instance, new CUgraphExec_st{*graph});
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t /*stream*/) {
  ++counted.graph_launches;
  spend_on_host(kGraphLaunchTime);
  queue_arrival();
  queue.insert(queue.end(), instance->work.begin(), instance->work.end());
  return cudaSuccess;
}

cudaError_t cudaGraphUpload(cudaGraphExec_t /*instance*/, cudaStream_t /*stream*/) { return cudaSuccess; }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) { return destroy(instance); }
