#include "stats/sampling_error.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stats/summary.hpp"

namespace tbench {
namespace {

constexpr int kBlocksInARepeat = 8;
/// Slow calls may come in bursts, which neighbouring slices understate. Beyond this factor it is a step or a drift.
constexpr double kMostBurstiness = 2;

/// Of the sum of the series, from the differences of neighbours.
double error_of_sum(std::span<const Deviation> series) {
  if (series.size() < 3) return 0;
  std::vector<double> steps;
  for (size_t i = 1; i < series.size(); ++i) steps.push_back(series[i].excess - series[i - 1].excess);
  return standard_deviation(steps) * std::sqrt(static_cast<double>(series.size()) / 2);
}

}  // namespace

double sampling_error(std::span<const Deviation> series, int repeats) {
  double iterations = 0;
  for (const Deviation& one : series) iterations += one.iterations;
  if (iterations <= 0) return 0;

  // Slow calls that come at regular intervals cancel out within a block.
  const double block_size = iterations / (kBlocksInARepeat * repeats);
  std::vector<Deviation> blocks;
  double done = 0, block_end = 0;
  for (const Deviation& one : series) {
    if (done >= block_end) {
      blocks.push_back({0, 0});
      block_end = (std::floor(done / block_size + 1e-9) + 1) * block_size - 1e-6;
    }
    blocks.back().excess += one.excess;
    done += one.iterations;
  }
  return std::min(error_of_sum(blocks), kMostBurstiness * error_of_sum(series)) / iterations * std::sqrt(repeats);
}

}  // namespace tbench
