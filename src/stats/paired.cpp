#include "stats/paired.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stats/student.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

constexpr double kRiskOnEachSide = 0.005;
/// Student's t hardly changes beyond this.
constexpr size_t kMostPairedFreedom = 200;

/// How far each turn moves its side's average, as a share of it, times the number of turns.
std::vector<double> pulls_of(std::span<const Turn> turns) {
  double weight = 0, sum = 0;
  for (const Turn& turn : turns) {
    weight += turn.weight;
    sum += turn.weight * turn.value;
  }
  std::vector<double> pulls;
  pulls.reserve(turns.size());
  for (const Turn& turn : turns) {
    pulls.push_back(turn.weight * static_cast<double>(turns.size()) * (turn.value / sum - 1 / weight));
  }
  return pulls;
}

}  // namespace

Speedup paired_speedup(double ratio, std::span<const Turn> control, std::span<const Turn> variant, double bias) {
  // What the machine does to both turns of a pair drops out of their difference.
  std::vector<double> differences = pulls_of(control);
  std::ranges::transform(differences, pulls_of(variant), differences.begin(), std::minus());
  const size_t pairs = differences.size();
  const double reach = pairs < 2 ? 0
                                 : student_quantile(kRiskOnEachSide, std::min(pairs - 1, kMostPairedFreedom)) *
                                       standard_deviation(differences) / std::sqrt(pairs);
  const double factor = std::exp(std::hypot(reach, std::log1p(bias)));
  return {.ratio = ratio, .low = ratio / factor, .high = ratio * factor};
}

Speedup pooled_speedup(std::span<const Speedup> races) {
  constexpr double kErrorsInAReach = 2.576;  // of a normal distribution, at kRiskOnEachSide
  const auto weight_of = [](const Speedup& race) { return std::pow(std::log(race.high / race.ratio) + 1e-9, -2); };
  double weight = 0, sum = 0;
  for (const Speedup& race : races) {
    weight += weight_of(race);
    sum += weight_of(race) * std::log(race.ratio);
  }
  const double centre = sum / weight;
  double chi_squared = 0;
  for (const Speedup& race : races)
    chi_squared += weight_of(race) * std::pow(kErrorsInAReach * (std::log(race.ratio) - centre), 2);
  const double excess = std::max(1.0, chi_squared / std::max<size_t>(races.size() - 1, 1));
  const double reach = std::sqrt(excess / weight);
  return {.ratio = std::exp(centre), .low = std::exp(centre - reach), .high = std::exp(centre + reach)};
}

}  // namespace tbench
