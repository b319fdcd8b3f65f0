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

/// CPU time that the machine has spent on anything but this process.
double others_seconds() {
  const std::vector<std::string> ticks = pieces_of(field_in("/proc/stat", "cpu").value_or(""), " ");
  double busy = 0;
  for (size_t i = 0; i < std::min<size_t>(3, ticks.size()); ++i) {  // user, nice and system
    busy += leading_number(ticks[i]).value_or(0);
  }
  return busy / static_cast<double>(sysconf(_SC_CLK_TCK)) - static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

}  // namespace

LoadMeter::LoadMeter(std::filesystem::path root)
    : root_(std::move(root)),
      start_(std::chrono::steady_clock::now()),
      others_seconds_(others_seconds()),
      throttled_seconds_(throttled_seconds(root_)) {}

std::optional<double> LoadMeter::others() const {
  const double period = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (period < kShortestPeriod) return std::nullopt;
  return std::max(0.0, (others_seconds() - others_seconds_) / period);
}

std::optional<double> LoadMeter::throttled() const {
  if (!throttled_seconds_) return std::nullopt;
  return std::max(0.0, throttled_seconds(root_).value_or(0) - *throttled_seconds_);
}

}  // namespace tbench
