// NCCL, in a job whose ranks all hold the same values, and NVML. The module declares both interfaces by itself.
#include <cuda_runtime_api.h>

#include <array>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "simulator.hpp"

using namespace tbench::simulator;
using tbench::DType;

namespace {

using JobId = std::array<char, 128>;
constexpr JobId kJobId{"the id that rank 0 made"};
constexpr int kSum = 0, kFloat16 = 6, kFloat32 = 7, kBfloat16 = 9;
constexpr int kInvalidArgument = 4, kInvalidUsage = 5, kRemoteError = 6;

/// The number of ranks, shared with every sum that is queued or recorded.
using Communicator = std::shared_ptr<int>;
/// Only the end of the outermost group launches anything.
int open_groups = 0;

struct NvmlDevice {
  int gpu;
};
constexpr std::array<NvmlDevice, 2> kCards{{{0}, {1}}};
constexpr NvmlDevice kInstance{0};

template <class T>
int give(T* place, T value) {
  *place = value;
  return 0;
}

}  // namespace

extern "C" {

int ncclGetVersion(int* version) { return give(version, 20000); }
const char* ncclGetErrorString(int error) {
  return error == kRemoteError ? "remote process exited" : "simulated error";
}
int ncclGetUniqueId(JobId* id) { return give(id, kJobId); }

int ncclGroupStart() {
  ++open_groups;
  return 0;
}

int ncclGroupEnd() {
  --open_groups;
  return 0;
}

int ncclCommInitRank(Communicator** communicator, int ranks, JobId id, int rank) {
  return id == kJobId && rank < ranks ? give(communicator, new Communicator(new int(ranks))) : kInvalidArgument;
}

int ncclCommAbort(const Communicator* communicator) {
  cudaDeviceSynchronize();
  if (communicator->use_count() > 1) throw std::logic_error("NCCL waits for ever for a CUDA graph to be destroyed");
  delete communicator;
  return 0;
}

int ncclCommGetAsyncError(Communicator* /*communicator*/, int* error) {
  return give(error, settings().link_is_down ? kRemoteError : 0);
}

int ncclAllReduce(const void* values, void* sums, size_t count, int type, int operation,
                  const Communicator* communicator, void* stream) {
  if (operation != kSum || (type != kFloat16 && type != kFloat32 && type != kBfloat16)) return kInvalidArgument;
  if (is_capturing() && !settings().sums_are_captured) return kInvalidUsage;
  if (open_groups > 1) return 0;
  const DType dtype = type == kFloat32 ? DType::f32 : type == kFloat16 ? DType::f16 : DType::bf16;
  submit(stream, settings().sum_microseconds, [=, ranks = *communicator] {
    for (size_t index = 0; index < count; ++index)
      store_element(sums, dtype, index, *ranks * load_element(values, dtype, index));
  });
  return 0;
}

int nvmlInit_v2() { return 0; }
int nvmlSystemGetDriverVersion(char* text, unsigned length) { return std::strncpy(text, "1.2.3", length) == nullptr; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* address, const void** device) {
  return give<const void*>(device, &kCards.at(std::stoi(address + 5, nullptr, 16)));
}

int nvmlDeviceGetHandleByUUID(const char* uuid, const void** device) {
  return std::string_view(uuid) == "MIG-ab000000-0000-0000-0000-000000000000" ? give<const void*>(device, &kInstance)
                                                                              : kInvalidArgument;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const void* device, unsigned* count, void* /*processes*/) {
  return give<unsigned>(count, users_of(static_cast<const NvmlDevice*>(device)->gpu) +
                                   (device == &kInstance ? 0 : settings().users_of_other_instances));
}

int nvmlDeviceGetCpuAffinity(void* /*device*/, unsigned /*words*/, uint64_t* mask) {
  return give(mask, settings().cpus_beside_gpu);
}

int nvmlDeviceGetFieldValues(void* /*device*/, int /*count*/, char* field) {
  constexpr unsigned kInstantPower = 186, kMilliwatts = 690'000;
  constexpr size_t kOffsetOfValue = 32;
  if (std::memcmp(field, &kInstantPower, sizeof kInstantPower) != 0) return kInvalidArgument;
  std::memcpy(field + kOffsetOfValue, &kMilliwatts, sizeof kMilliwatts);
  return 0;
}

/// The mean of the last second, most of which was idle.
int nvmlDeviceGetPowerUsage(void* /*device*/, unsigned* milliwatts) { return give(milliwatts, 120'000U); }
int nvmlDeviceGetClockInfo(void* /*device*/, int /*clock*/, unsigned* megahertz) { return give(megahertz, 1200U); }
int nvmlDeviceGetMaxClockInfo(void* /*device*/, int /*clock*/, unsigned* megahertz) { return give(megahertz, 1980U); }
int nvmlDeviceGetEnforcedPowerLimit(void* /*device*/, unsigned* milliwatts) { return give(milliwatts, 700'000U); }

int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, uint64_t* reasons) {
  count_throttle_reading();
  return give(reasons, settings().throttle_reasons);
}
}
