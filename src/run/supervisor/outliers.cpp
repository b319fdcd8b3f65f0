#include "run/supervisor/outliers.hpp"

#include <fmt/format.h>

#include "results/verdict.hpp"
#include "results/verdict_limit.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

/// As a share of `usual`; negative where `value` is the better one.
double shortfall(Better better, double value, double usual) {
  return (better == Better::higher ? usual - value : value - usual) / usual;
}

}  // namespace

std::vector<size_t> gate_slow_hosts(std::span<Result> results) {
  std::vector<double> averages;
  for (const Result& result : results) {
    if (was_measured(result)) averages.push_back(*result.average);
  }
  if (averages.size() < 2 || !results[0].params.has("max_outlier") || !results[0].better) return {};
  const double usual = median(averages);
  const double allowed = results[0].params.number("max_outlier");

  std::vector<size_t> slow;
  for (size_t number = 0; number < results.size(); ++number) {
    Result& result = results[number];
    const double behind = was_measured(result) ? shortfall(*result.better, *result.average, usual) : 0;
    if (behind <= allowed) continue;
    slow.push_back(number);
    miss_gate(result, Gate::outlier, Status::fail,
              fmt::format("host {} is {:.1f}% slower than the median of {} hosts ({:.6g} against {:.6g}), and "
                          "max_outlier is {:g}%",
                          result.execution.host.value_or(""), behind * 100, averages.size(), *result.average, usual,
                          allowed * 100));
  }
  return slow;
}

void name_slow_ranks(Result& result) {
  const std::vector<RankResult>& ranks = result.execution.ranks;
  if (!result.params.has("max_outlier")) return;
  const std::vector<double> ratios = ranks_against_others(result);
  for (size_t rank = 0; rank < ratios.size(); ++rank) {
    const double behind = shortfall(*result.better, ratios[rank], 1);
    if (behind <= result.params.number("max_outlier")) continue;
    result.warnings.push_back(fmt::format("rank {} ({} on {}) is {:.1f}% slower than the others, and holds them back",
                                          rank, ranks[rank].device, ranks[rank].host, behind * 100));
  }
}

}  // namespace tbench
