#include "machine/limits.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "machine/system_files.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

/// cgroup v1 writes "no limit" as a number near 2^63.
constexpr double kNoMemoryLimit = 1e18;

bool lists(std::string_view comma_separated, std::string_view name) {
  const std::vector<std::string> names = pieces_of(comma_separated, ",");
  return std::ranges::find(names, name) != names.end();
}

/// This process's cgroup in the v1 hierarchy of `controller`, or in the v2 hierarchy if that is empty.
std::optional<fs::path> own_cgroup(const fs::path& root, std::string_view controller) {
  for (const std::string& line : lines_in(root / "proc/self/cgroup")) {  // number:controllers:path
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (controller.empty() ? controllers.empty() : lists(controllers, controller)) return line.substr(second + 1);
  }
  return std::nullopt;
}

/// The folders of this process's cgroups and of their visible ancestors, in both versions.
std::vector<fs::path> cgroup_folders(const fs::path& root, std::string_view controller) {
  std::vector<fs::path> folders;
  for (const std::string& line : lines_in(root / "proc/self/mountinfo")) {
    if (line.find(" - cgroup") == std::string::npos) continue;
    const std::vector<std::string> words = pieces_of(line, " ");  // 3: the mount's own root; 4: where it is mounted
    const bool is_v2 = line.find(" - cgroup2 ") != std::string::npos;
    if (words.size() < 5 || !(is_v2 || lists(words.back(), controller))) continue;
    const std::optional<fs::path> own = own_cgroup(root, is_v2 ? "" : controller);
    if (!own) continue;

    // In a container only a subtree is mounted, and the path in /proc/self/cgroup may lead outside it.
    folders.push_back(root / fs::path(words[4]).relative_path());
    for (const fs::path& name : own->lexically_relative(words[3])) {
      if (name == "." || name == "..") break;
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

std::optional<double> quota_in(const fs::path& folder) {
  const std::vector<std::string> v2 = words_in(folder / "cpu.max");  // "250000 100000", or "max 100000"
  const auto quota = v2.size() == 2 ? leading_number(v2[0]) : number_in(folder / "cpu.cfs_quota_us");
  const auto period = v2.size() == 2 ? leading_number(v2[1]) : number_in(folder / "cpu.cfs_period_us");
  if (!quota || !period || *quota <= 0 || *period <= 0) return std::nullopt;
  return *quota / *period;
}

std::optional<double> memory_limit_in(const fs::path& folder) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (const auto limit = number_in(folder / name); limit && *limit < kNoMemoryLimit) return limit;
  }
  return std::nullopt;
}

/// Without cached files, which the kernel drops when it needs the room.
double memory_held_in(const fs::path& folder) {
  const std::optional<double> v2 = number_in(folder / "memory.current");
  double held = v2 ? *v2 : number_in(folder / "memory.usage_in_bytes").value_or(0);
  for (const std::string name : {"active_file", "inactive_file"}) {
    held -= leading_number(field_in(folder / "memory.stat", v2 ? name : "total_" + name)).value_or(0);
  }
  return std::max(held, 0.0);
}

std::optional<double> meminfo_bytes(const fs::path& root, std::string_view name) {
  const std::optional<double> kibibytes = leading_number(field_in(root / "proc/meminfo", name));
  return kibibytes ? std::optional(*kibibytes * 1024) : std::nullopt;
}

void lower(std::optional<double>& least, std::optional<double> value) {
  if (value && (!least || *value < *least)) least = value;
}

}  // namespace

std::optional<double> cpu_quota(const fs::path& root) {
  std::optional<double> least;
  for (const fs::path& folder : cgroup_folders(root, "cpu")) lower(least, quota_in(folder));
  return least;
}

std::optional<double> throttled_seconds(const fs::path& root) {
  std::optional<double> total;
  for (const fs::path& folder : cgroup_folders(root, "cpu")) {
    if (!quota_in(folder)) continue;
    const double v2 = leading_number(field_in(folder / "cpu.stat", "throttled_usec")).value_or(0) * 1e-6;
    const double v1 = leading_number(field_in(folder / "cpu.stat", "throttled_time")).value_or(0) * 1e-9;
    total = total.value_or(0) + v2 + v1;
  }
  return total;
}

std::optional<int64_t> total_memory(const fs::path& root) {
  std::optional<double> least = meminfo_bytes(root, "MemTotal");
  for (const fs::path& folder : cgroup_folders(root, "memory")) lower(least, memory_limit_in(folder));
  return least;
}

std::optional<int64_t> available_memory(const fs::path& root) {
  std::optional<double> least = meminfo_bytes(root, "MemAvailable");
  for (const fs::path& folder : cgroup_folders(root, "memory")) {
    if (const auto limit = memory_limit_in(folder)) lower(least, std::max(0.0, *limit - memory_held_in(folder)));
  }
  return least;
}

}  // namespace tbench
