#include "run/supervisor/command_turns.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/direction.hpp"
#include "results/verdict.hpp"
#include "run/supervisor/versus.hpp"
#include "stats/latency.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

/// None if a value gives no ratio.
std::vector<Turn> turns_of(const Result& result) {
  std::vector<Turn> turns;
  for (const double value : result.measurement.values) {
    if (value <= 0) return {};
    turns.push_back({value});
  }
  return turns;
}

/// A percentile in the `limit` may need more runs than there are repeats.
int64_t runs_of(const Params& params) { return std::max(params.integer("repeats"), samples_for_limit(params)); }

}  // namespace

void run_commands(std::vector<OpenCase*> cases) {
  for (int64_t round = 0; !cases.empty(); ++round) {
    std::erase_if(cases, [&](OpenCase* one) { return !one->is_open() || round >= runs_of(one->result.params); });
    for (OpenCase* one : cases) one->ask("run_command", Json::object());
    std::ranges::reverse(cases);
  }
}

void add_command_speedups(std::span<OpenCase* const> cases) {
  const auto control = std::ranges::find_if(cases, is_versus_control, &OpenCase::result);
  if (control == cases.end()) return;
  const std::vector<Turn> before = turns_of((*control)->result);
  for (OpenCase* one : cases) {
    if (!one->result.better) {
      one->result.warnings.push_back(fmt::format("there is no speed-up, since {}", kUnknownDirection));
      continue;
    }
    const std::vector<Turn> after = turns_of(one->result);
    const size_t pairs = std::min(before.size(), after.size());
    if (pairs == 0) continue;
    const double growth = mean(one->result.measurement.values) / mean((*control)->result.measurement.values);
    // Each run is a process of its own, so the turns themselves show what separates processes.
    set_speedup(one->result, one->result.better == Better::lower ? 1 / growth : growth, {before.data(), pairs},
                {after.data(), pairs}, 0);
  }
}

}  // namespace tbench
