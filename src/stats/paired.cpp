#include "stats/paired.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stats/student.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

constexpr double kRiskOnEachSide = 0.005;
/// The range of fewer values holds their median less often than that.
constexpr size_t kFewestForSignTest = 8;

/// How many of the lowest values, and as many of the highest, lie outside the median's interval: the sign test.
size_t outside_interval(size_t count) {
  const auto n = static_cast<double>(count);
  double log_chance = -n * std::log(2.0);
  double tail = std::exp(log_chance);
  size_t outside = 0;
  for (; 2 * (outside + 1) < count; ++outside) {
    const auto k = static_cast<double>(outside + 1);
    log_chance += std::log((n - k + 1) / k);
    tail += std::exp(log_chance);
    if (tail > kRiskOnEachSide) break;
  }
  return outside;
}

}  // namespace

Speedup paired_speedup(std::span<const double> baseline_times, std::span<const double> variant_times, double bias) {
  std::vector<double> logs(baseline_times.size());
  for (size_t i = 0; i < logs.size(); ++i) logs[i] = std::log(baseline_times[i] / variant_times[i]);
  std::ranges::sort(logs);

  const double centre = median(logs);
  const size_t outside = outside_interval(logs.size());
  double below = centre - logs[outside];
  double above = logs[logs.size() - 1 - outside] - centre;
  if (logs.size() > 1 && logs.size() < kFewestForSignTest) {
    below = above =
        student_quantile(kRiskOnEachSide, logs.size() - 1) * standard_deviation(logs) / std::sqrt(logs.size());
  }
  const auto widened = [&](double reach) { return std::hypot(reach, std::log1p(bias)); };
  return {
      .ratio = std::exp(centre), .low = std::exp(centre - widened(below)), .high = std::exp(centre + widened(above))};
}

}  // namespace tbench
