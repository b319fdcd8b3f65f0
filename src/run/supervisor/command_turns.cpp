#include "run/supervisor/command_turns.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/direction.hpp"
#include "results/verdict.hpp"
#include "run/supervisor/versus.hpp"

namespace tbench {
namespace {

/// Numbers in proportion to the times of the runs; none if a value gives no ratio.
std::vector<double> times_of(const Result& result) {
  std::vector<double> times;
  for (const double value : result.measurement.values) {
    if (value <= 0) return {};
    times.push_back(result.better == Better::lower ? value : 1 / value);
  }
  return times;
}

}  // namespace

void run_commands(std::vector<OpenCase*> cases) {
  for (int64_t round = 0; !cases.empty(); ++round) {
    std::erase_if(cases,
                  [&](OpenCase* one) { return !one->is_open() || round >= one->result.params.integer("repeats"); });
    for (OpenCase* one : cases) one->ask("run_command", Json::object());
    std::ranges::reverse(cases);
  }
}

void add_command_speedups(std::span<OpenCase* const> cases) {
  const auto baseline = std::ranges::find_if(cases, is_versus_baseline, &OpenCase::result);
  if (baseline == cases.end()) return;
  const std::vector<double> before = times_of((*baseline)->result);
  for (OpenCase* one : cases) {
    if (!one->result.better) {
      one->result.warnings.push_back(fmt::format("there is no speed-up, since {}", kUnknownDirection));
      continue;
    }
    const std::vector<double> after = times_of(one->result);
    const size_t pairs = std::min(before.size(), after.size());
    // Each run is a process of its own, so the turns themselves show what separates processes.
    if (pairs > 0) set_speedup(one->result, {before.data(), pairs}, {after.data(), pairs}, 0);
  }
}

}  // namespace tbench
