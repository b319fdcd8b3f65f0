#include "run/supervisor/group.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <nlohmann/json.hpp>

#include "base/dtype.hpp"
#include "results/hidden_env.hpp"
#include "results/verdict.hpp"
#include "run/supervisor/command_turns.hpp"
#include "run/supervisor/gpu_sharing.hpp"
#include "run/supervisor/outliers.hpp"
#include "run/supervisor/roofline.hpp"
#include "run/supervisor/versus.hpp"

namespace tbench {
namespace {

/// As NCCL's tests define it: what each link carries in a ring, so that the figure does not depend on the rank count.
double bus_bandwidth(const Result& result, int64_t ranks) {
  const double bytes =
      element_count(result.work.output_shapes.at(0)) * size_of(dtype_named(result.params.text("dtype")));
  return bytes * 2 * (ranks - 1) / ranks / *seconds_per_iteration(result) / 1e9;
}

/// For variants that did not take turns.
bool lacks_its_deviation(OpenCase* one) {
  if (!one->result.params.has("max_deviation") || is_versus_control(one->result)) return false;
  one->result.status = Status::error;
  one->result.reason = "`max_deviation` needs the variants open together, and a GPU is in exclusive-process mode";
  return true;
}

void give_verdict(Result& result, const Params& machine) {
  const int64_t ranks = std::max<int64_t>(result.execution.ranks.size(), 1);
  if (result.work.items) express_as_rate(result, *result.work.items * ranks);
  const bool is_allreduce = result.params.has("op") && result.params.text("op") == "allreduce";
  summarise(result);
  if (!is_allreduce) result.roofline = roofline_share(result, machine);
  judge(result);
  if (!was_measured(result) || result.params.has("command")) return;
  name_slow_ranks(result);
  if (!is_allreduce) return;
  if (ranks > 1) {
    result.execution.bus_bandwidth = bus_bandwidth(result, ranks);
  } else {
    result.warnings.emplace_back("with one rank an allreduce is only a copy; set `ranks`, or `scope: cluster`");
  }
}

/// `fit` are those of one race, or one case, that have a measurement.
void judge_race(std::span<OpenCase* const> fit, const Params& machine) {
  drop_baseless_speedups(fit);
  for (OpenCase* one : fit) give_verdict(one->result, machine);
  pass_decided_race(fit);
}

std::list<OpenCase> run_tensor_group(std::span<const Case* const> members, std::span<const Host> hosts,
                                     std::span<const CaseSettings> settings) {
  std::list<OpenCase> owned;
  std::vector<OpenCase*> all, fit;
  const bool takes_turns = members.size() > 1 && !must_take_gpu_alone(members, hosts);
  for (size_t i = 0; i < members.size(); ++i) {
    CaseSettings own = settings[i];
    own.has_rivals = takes_turns;
    OpenCase* one = all.emplace_back(&owned.emplace_back(*members[i], hosts, std::move(own)));
    if (takes_turns) continue;
    one->take_timing("measure", Json::object());
    if (one->finish()) fit.push_back(one);
  }
  if (takes_turns) {
    measure_deviations(all);
    measure_in_turns(all);
  }
  std::ranges::copy_if(all, std::back_inserter(fit), &OpenCase::finish);
  if (members.size() > 1 && !takes_turns) {
    add_speedups_without_turns(fit);
    std::erase_if(fit, lacks_its_deviation);
  }
  witness_shared_gpus(all, takes_turns);
  judge_race(fit, hosts[0].machine);
  return owned;
}

/// Each command runs once for all its figures, and each figure is a race of its own.
std::list<OpenCase> run_command_group(std::span<const Case* const> members, std::span<const Host> hosts,
                                      std::span<const CaseSettings> settings) {
  std::list<OpenCase> commands, owned;
  std::vector<OpenCase*> running;
  std::map<const Case*, std::pair<const OpenCase*, size_t>> sources;
  for (size_t i = 0; i < members.size(); ++i) {
    if (sources.contains(members[i])) continue;
    std::vector<const Case*> figures{members[i]};
    std::ranges::copy_if(members.subspan(i + 1), std::back_inserter(figures), [&](const Case* other) {
      return members[i]->figure && other->figure && members[i]->figure->runs == other->figure->runs;
    });
    running.push_back(&commands.emplace_back(*members[i], hosts, settings[i], figures));
    for (size_t figure = 0; figure < figures.size(); ++figure) sources[figures[figure]] = {running.back(), figure};
  }
  run_commands(running);
  for (OpenCase& command : commands) command.finish();

  std::map<std::string, std::vector<OpenCase*>> races;
  for (const Case* member : members) {
    const auto [command, figure] = sources.at(member);
    OpenCase& one = owned.emplace_back(*member, *command, figure);
    if (!one.result.reason) races[member->versus ? member->versus->control : member->id].push_back(&one);
  }
  for (const auto& [control, fit] : races) {
    add_command_speedups(fit);
    judge_race(fit, hosts[0].machine);
  }
  return owned;
}

}  // namespace

std::vector<Result> run_group(std::span<const Case* const> members, std::span<const Host> hosts,
                              std::span<const CaseSettings> settings) {
  std::list<OpenCase> owned =
      (members[0]->is_command() ? run_command_group : run_tensor_group)(members, hosts, settings);
  std::vector<Result> results;
  results.reserve(owned.size());
  const Mask mask(members[0]->secrets);
  for (OpenCase& one : owned) mask_messages(results.emplace_back(std::move(one.result)), mask);
  return results;
}

}  // namespace tbench
