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
std::vector<Turn> turns_of(std::span<const double> values) {
  std::vector<Turn> turns;
  for (const double value : values) {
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

std::optional<Speedup> command_speedup(std::span<const double> control, std::span<const double> own, Better better) {
  const std::vector<Turn> before = turns_of(control), after = turns_of(own);
  const size_t pairs = std::min(before.size(), after.size());
  if (pairs == 0) return std::nullopt;
  const double growth = mean(own) / mean(control);
  // Each run is a process of its own, so the turns themselves show what separates processes.
  return paired_speedup(better == Better::lower ? 1 / growth : growth, {before.data(), pairs}, {after.data(), pairs},
                        0);
}

void add_command_speedups(std::span<OpenCase* const> cases) {
  const auto control = std::ranges::find_if(cases, is_versus_control, &OpenCase::result);
  if (control == cases.end()) return;
  const std::vector<double>& before = (*control)->result.measurement.values;
  for (OpenCase* one : cases) {
    if (!one->result.better) {
      one->result.warnings.push_back(fmt::format("there is no speed-up, since {}", kUnknownDirection));
      continue;
    }
    const std::vector<double>& after = one->result.measurement.values;
    if (const std::optional<Speedup> speedup = command_speedup(before, after, *one->result.better))
      set_speedup(one->result, *speedup, std::min(before.size(), after.size()));
  }
}

}  // namespace tbench
