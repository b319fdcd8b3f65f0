#include "machine/load.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "machine/limits.hpp"
#include "machine/system_files.hpp"

namespace tbench {
namespace {

/// The kernel counts in ticks of 10 ms.
constexpr double kShortestPeriod = 0.2;

}  // namespace

CpuUse cpu_use(std::span<const int> cpus) {
  // After the name: user, nice, system, idle, iowait, irq, softirq, steal.
  constexpr size_t kSystem = 3, kSteal = 8;
  const auto tick = 1 / static_cast<double>(sysconf(_SC_CLK_TCK));
  CpuUse use{.by_other_processes = -static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
             .stolen = throttled_seconds("/").value_or(0)};
  for (const std::string& line : lines_in("/proc/stat")) {
    if (line.starts_with("procs_running ")) use.others_running = line != "procs_running 1";
    if (!line.starts_with("cpu")) continue;
    const std::vector<std::string> words = pieces_of(line, " ");
    const std::optional<double> cpu = leading_number(words[0].substr(3));
    if (words.size() <= kSteal || (cpu ? std::ranges::count(cpus, *cpu) == 0 : !cpus.empty())) continue;
    for (size_t i = 1; i <= kSystem; ++i) use.by_other_processes += leading_number(words[i]).value_or(0) * tick;
    use.stolen += leading_number(words[kSteal]).value_or(0) * tick;
  }
  return use;
}

LoadMeter::LoadMeter(std::filesystem::path root)
    : root_(std::move(root)),
      start_(std::chrono::steady_clock::now()),
      others_seconds_(cpu_use().by_other_processes),
      throttled_seconds_(throttled_seconds(root_)) {}

std::optional<double> LoadMeter::others() const {
  const double period = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (period < kShortestPeriod) return std::nullopt;
  return std::max(0.0, (cpu_use().by_other_processes - others_seconds_) / period);
}

std::optional<double> LoadMeter::throttled() const {
  if (!throttled_seconds_) return std::nullopt;
  return std::max(0.0, throttled_seconds(root_).value_or(0) - *throttled_seconds_);
}

}  // namespace tbench
