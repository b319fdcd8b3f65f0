// Not every toolkit has nvml.h, so the little that is used of NVML's interface is declared here.
#include "backends/cuda/nvidia/nvml.hpp"

#include <fmt/ranges.h>

#include <array>
#include <chrono>
#include <vector>

#include "backends/cuda/nvidia/optional_library.hpp"

namespace tbench::cuda {
namespace {

constexpr std::chrono::milliseconds kReadingInterval{20};
constexpr int kMultiprocessorClock = 1;

struct Reason {
  uint64_t bit;
  std::string_view text;
};
/// The other reasons are settings, or idleness.
constexpr Reason kReasons[] = {{0x04, "its power limit"},
                               {0x08, "a hardware slowdown"},
                               {0x20, "heat"},
                               {0x40, "overheating"},
                               {0x80, "the power supply's brake"}};

/// nvmlFieldValue_t.
struct FieldValue {
  unsigned field = 0;
  unsigned scope = 0;
  int64_t timestamp = 0;
  int64_t latency = 0;
  int type = 0;
  int status = 0;
  union {
    unsigned whole;
    double widest = 0;
  } value;
};
/// In milliwatts. nvmlDeviceGetPowerUsage gives a mean over the last second on most GPUs since Ampere.
constexpr unsigned kInstantPower = 186;

/// nvmlProcessInfo_t.
struct ProcessInfo {
  unsigned id;
  uint64_t memory;
  unsigned gpu_instance, compute_instance;
};

/// Each function returns 0 for success.
struct Nvml : OptionalLibrary {
  Nvml() : OptionalLibrary("libnvidia-ml.so.1") {}

  int (*start)() = find<int()>("nvmlInit_v2");
  int (*driver)(char*, unsigned) = find<int(char*, unsigned)>("nvmlSystemGetDriverVersion");
  int (*device)(const char*, void**) = find<int(const char*, void**)>("nvmlDeviceGetHandleByPciBusId_v2");
  int (*clock)(void*, int, unsigned*) = find<int(void*, int, unsigned*)>("nvmlDeviceGetClockInfo");
  int (*top_clock)(void*, int, unsigned*) = find<int(void*, int, unsigned*)>("nvmlDeviceGetMaxClockInfo");
  int (*instance)(const char*, void**) = find<int(const char*, void**)>("nvmlDeviceGetHandleByUUID");
  int (*fields)(void*, int, FieldValue*) = find<int(void*, int, FieldValue*)>("nvmlDeviceGetFieldValues");
  int (*cpus)(void*, unsigned, uint64_t*) = find<int(void*, unsigned, uint64_t*)>("nvmlDeviceGetCpuAffinity");
  using Processes = int(void*, unsigned*, ProcessInfo*);
  Processes* processes = find<Processes>("nvmlDeviceGetComputeRunningProcesses_v3");
  int (*power_limit)(void*, unsigned*) = find<int(void*, unsigned*)>("nvmlDeviceGetEnforcedPowerLimit");
  int (*reasons)(void*, uint64_t*) = find<int(void*, uint64_t*)>("nvmlDeviceGetCurrentClocksThrottleReasons");
  bool works = is_complete() && start() == 0;
};

const Nvml& nvml() {
  static const Nvml loaded;
  return loaded;
}

/// By its address, since NVML numbers GPUs differently from CUDA. Under MIG it is the whole card. Null where there is
/// none.
void* device_of(const Gpu& gpu) {
  void* device = nullptr;
  return nvml().works && nvml().device(gpu.pci_address.c_str(), &device) == 0 ? device : nullptr;
}

}  // namespace

GpuLimits limits_of(const Gpu& gpu) {
  GpuLimits limits;
  if (void* device = device_of(gpu)) {
    unsigned milliwatts = 0;
    nvml().top_clock(device, kMultiprocessorClock, &limits.clock_mhz);
    nvml().power_limit(device, &milliwatts);
    limits.power_watts = milliwatts / 1000;
  }
  return limits;
}

std::vector<int> cpus_beside(const Gpu& gpu) {
  std::array<uint64_t, 128> mask{};
  void* device = device_of(gpu);
  if (device == nullptr || nvml().cpus(device, mask.size(), mask.data()) != 0) return {};
  std::vector<int> cpus;
  for (int cpu = 0; cpu < 64 * mask.size(); ++cpu) {
    if ((mask[cpu / 64] >> cpu % 64 & 1) != 0) cpus.push_back(cpu);
  }
  return cpus;
}

int processes_on(const Gpu& gpu) {
  void* device = device_of(gpu);
  // The card's list has the processes of other instances too, which take nothing from this one.
  if (device == nullptr || (gpu.is_mig() && nvml().instance(gpu.uuid.c_str(), &device) != 0)) return 0;
  std::vector<ProcessInfo> listed(256);
  unsigned count = listed.size();
  return nvml().processes(device, &count, listed.data()) == 0 ? count : 0;
}

std::string driver_version() {
  std::array<char, 96> text{};
  return nvml().works && nvml().driver(text.data(), text.size()) == 0 ? text.data() : "";
}

ThrottleWatch::ThrottleWatch(const Gpu& gpu) : device_(device_of(gpu)), limits_(limits_of(gpu)) {
  uint64_t reasons = 0;
  if (device_ != nullptr && nvml().reasons(device_, &reasons) != 0) device_ = nullptr;
  if (device_ == nullptr) return;
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (busy_) take_reading();
      std::this_thread::sleep_for(kReadingInterval);
    }
  });
}

void ThrottleWatch::take_reading() {
  uint64_t reasons = 0;
  unsigned clock_mhz = 0;
  if (nvml().reasons(device_, &reasons) != 0 || nvml().clock(device_, kMultiprocessorClock, &clock_mhz) != 0) return;
  FieldValue power{.field = kInstantPower};
  const unsigned milliwatts = nvml().fields(device_, 1, &power) == 0 && power.status == 0 ? power.value.whole : 0;
  uint64_t throttles = 0;
  for (const Reason& reason : kReasons) throttles |= reasons & reason.bit;

  const std::scoped_lock lock(mutex_);
  ++readings_;
  if (throttles == 0) return;
  ++throttled_;
  reasons_ |= throttles;
  lowest_mhz_ = std::min(lowest_mhz_, clock_mhz);
  most_milliwatts_ = std::max(most_milliwatts_, milliwatts);
}

std::optional<std::string> ThrottleWatch::warning() const {
  if (device_ == nullptr) return "throttling was not watched: libnvidia-ml.so.1 is absent, or cannot read this GPU";
  const std::scoped_lock lock(mutex_);
  if (throttled_ == 0) return std::nullopt;
  std::vector<std::string_view> causes;
  for (const Reason& reason : kReasons) {
    if ((reasons_ & reason.bit) != 0) causes.push_back(reason.text);
  }
  const std::string power =
      most_milliwatts_ > 0 ? fmt::format(", at up to {} of {} W", most_milliwatts_ / 1000, limits_.power_watts) : "";
  return fmt::format(
      "the GPU was throttled by {} in {} of {} readings: its clock fell to {} of {} MHz{}; that time is part of the "
      "values",
      fmt::join(causes, " and "), throttled_, readings_, lowest_mhz_, limits_.clock_mhz, power);
}

}  // namespace tbench::cuda
