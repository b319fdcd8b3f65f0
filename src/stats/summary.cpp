#include "stats/summary.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tbench {

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], place - std::floor(place));
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

double standard_deviation(std::span<const double> values) {
  if (values.size() < 2) return 0;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

}  // namespace tbench
