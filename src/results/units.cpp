#include "results/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tbench {
namespace {

/// The size at which a value rounds up to 1000 and so takes the next unit.
constexpr double kNextUnit = 999.95;

int ratio_decimals(double ratio) {
  if (ratio >= 100) return 0;
  if (ratio >= 10) return 1;
  if (ratio >= 0.1) return 2;
  return ratio >= 0.01 ? 3 : 5;
}

}  // namespace

std::string number_text(double value, int digits) {
  if (!std::isfinite(value)) return "-";
  if (value == 0) return "0";
  const double rounded = std::abs(value) * (1 + 0.5 * std::pow(10.0, -digits));
  const int whole_digits = static_cast<int>(std::floor(std::log10(rounded))) + 1;
  return fmt::format("{:.{}f}", value, std::clamp(digits - whole_digits, 0, 15));
}

std::string time_text(double seconds) {
  double value = seconds * 1e9;
  for (const std::string_view unit : {"ns", "us", "ms"}) {
    if (std::abs(value) < kNextUnit) return fmt::format("{} {}", number_text(value), unit);
    value /= 1000;
  }
  return number_text(value) + " s";
}

std::string clock_text(double seconds) {
  const auto whole = static_cast<int64_t>(std::ceil(std::clamp(seconds, 0.0, 1e15)));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string value_text(double value, std::string_view unit) {
  if (unit == "us") return time_text(value * 1e-6);
  return unit.empty() ? number_text(value) : fmt::format("{} {}", number_text(value), unit);
}

std::string scaled_text(double value, std::string_view unit) {
  static constexpr std::string_view kPrefixes[] = {"", "k", "M", "G", "T", "P", "E"};
  size_t step = 0;
  for (; std::abs(value) >= 999.5 && step + 1 < std::size(kPrefixes); ++step) value /= 1000;
  const std::string number = step == 0 && value == std::trunc(value) ? fmt::format("{}", value) : number_text(value, 3);
  return step == 0 && unit.empty() ? number : fmt::format("{} {}{}", number, kPrefixes[step], unit);
}

std::string percent_text(double share, int decimals) { return fmt::format("{:.{}f}%", 100 * share, decimals); }

std::string threshold_text(double share) { return fmt::format("{:g}%", 100 * share); }

std::string deviation_text(double share) {
  if (share == 0) return "0";
  return share >= 1e-4 && share < 10 ? fmt::format("{:.3g}%", share * 100) : fmt::format("{:.1e}", share);
}

std::string ratio_text(double ratio) { return fmt::format("{:.{}f}x", ratio, ratio_decimals(ratio)); }

std::string speedup_text(const Speedup& speedup) {
  // A narrow interval takes another digit, or its ends would read the same.
  const bool narrow = speedup.high - speedup.low < 0.01 && speedup.ratio >= 0.1;
  const int decimals = narrow ? 3 : ratio_decimals(speedup.ratio);
  return fmt::format("{0:.{3}f}x ({1:.{3}f} to {2:.{3}f})", speedup.ratio, speedup.low, speedup.high, decimals);
}

std::string change_text(double ratio) { return fmt::format("{:+.1f}%", 100 * (1 / ratio - 1)); }

std::string change_text(const Speedup& speedup) {
  return fmt::format("{} ({} to {})", change_text(speedup.ratio), change_text(speedup.high), change_text(speedup.low));
}

std::string count_text(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace tbench
