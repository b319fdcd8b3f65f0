#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

namespace tbench {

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
