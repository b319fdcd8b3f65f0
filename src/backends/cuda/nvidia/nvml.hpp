#pragma once

// What the driver's management library says of a GPU. It is only ever read.

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "backends/cuda/nvidia/gpu.hpp"

namespace tbench::cuda {

/// Each is 0 where NVML cannot tell.
struct GpuLimits {
  unsigned clock_mhz = 0;
  unsigned power_watts = 0;
};
GpuLimits limits_of(const Gpu& gpu);

/// Those of its NUMA node; none where NVML cannot tell.
std::vector<int> cpus_beside(const Gpu& gpu);
/// How many have it open for computing; 0 where NVML cannot tell. Asking can take some milliseconds.
int processes_on(const Gpu& gpu);

/// Such as "580.65.06"; empty without NVML.
std::string driver_version();

/// Notes why and how far a GPU lowers its clock. A thread of its own asks, since asking would stall the launches.
class ThrottleWatch {
 public:
  explicit ThrottleWatch(const Gpu& gpu);

  /// Counts only readings taken while the GPU has work, since an idle one lowers its clock too.
  void set_busy(bool busy) { busy_ = busy; }
  /// Says so where the GPU was throttled, or where that cannot be known.
  std::optional<std::string> warning() const;

 private:
  void take_reading();

  void* device_;
  GpuLimits limits_;
  std::atomic<bool> busy_ = false;
  mutable std::mutex mutex_;
  int readings_ = 0;
  int throttled_ = 0;
  uint64_t reasons_ = 0;
  unsigned lowest_mhz_ = ~0U;
  unsigned most_milliwatts_ = 0;
  std::jthread thread_;  ///< last, so that it stops first
};

}  // namespace tbench::cuda
