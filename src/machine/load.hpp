#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <span>

namespace tbench {

/// What some CPUs have done since the machine started. The kernel counts the seconds in ticks of 10 ms.
struct CpuUse {
  /// Children of this process count too.
  double by_other_processes = 0;
  /// Seconds that the hypervisor or the cgroup's quota withheld.
  double stolen = 0;
  /// Whether any thread but the calling one wants a CPU right now.
  bool others_running = false;
};

/// Of all CPUs, if none is named.
CpuUse cpu_use(std::span<const int> cpus = {});

/// Measures, from its construction on, what else the machine does.
class LoadMeter {
 public:
  /// The cgroup's files are looked for below `root`.
  explicit LoadMeter(std::filesystem::path root = "/");

  /// The mean number of CPUs that other processes have kept busy; absent while too little time has passed to tell.
  std::optional<double> others() const;
  /// Seconds for which the cgroup's quota has stopped this process; absent without a quota.
  std::optional<double> throttled() const;

 private:
  std::filesystem::path root_;
  std::chrono::steady_clock::time_point start_;
  double others_seconds_;
  std::optional<double> throttled_seconds_;
};

}  // namespace tbench
