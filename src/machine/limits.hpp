#pragma once

// What the machine and this process's cgroups (v1 or v2, with their ancestors) allow. `root` stands for `/` in tests.

#include <cstdint>
#include <filesystem>
#include <optional>

namespace tbench {

/// In CPUs, such as 2.5; absent without a quota.
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");
/// For how long the quota has stopped the cgroup so far; absent without a quota.
std::optional<double> throttled_seconds(const std::filesystem::path& root = "/");

/// Bytes: the machine's memory, or the cgroup's limit where that is less.
std::optional<int64_t> total_memory(const std::filesystem::path& root = "/");
/// Bytes that could be allocated now without swapping or passing the cgroup's limit.
std::optional<int64_t> available_memory(const std::filesystem::path& root = "/");

}  // namespace tbench
