#include "run/planner.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "results/result_json.hpp"
#include "run/open_case.hpp"

namespace tbench {
namespace {

/// Starting a worker takes as long as planning a hundred small cases, so one plans many, and many in a request.
constexpr size_t batch_size = 64;

/// Cases that agree in all that a process can set only once.
struct Family {
  int rank_count = 1;
  std::vector<Result*> members;
};

std::string family_of(const Params& params, int rank_count) {
  std::string name = std::to_string(rank_count);
  for (const std::string_view key : {"threads", "cpus", "isa", "env"}) {
    name += params.has(key) ? " " + params.json().at(key).dump() : " -";
  }
  return name;
}

class FamilyPlanner {
 public:
  FamilyPlanner(int rank_count, std::string absent_gpu) : rank_count_(rank_count), absent_gpu_(std::move(absent_gpu)) {}

  void plan(std::span<Result* const> batch) {
    try {
      take_plans(batch, ask(batch));
    } catch (const Error& failure) {
      if (batch.size() == 1) return record_failure(*batch[0], failure);
      for (size_t i = 0; i < batch.size(); ++i) plan(batch.subspan(i, 1));  // to find the one that crashed
    }
  }

 private:
  Json ask(std::span<Result* const> batch) {
    const Params& first = batch[0]->params;
    if (!worker_ || !worker_->alive()) worker_.emplace(WorkerSpec{.environment = environment_of(first)});
    worker_->allow(Seconds(first.number("timeout")));
    Json arguments = {{"rank_count", rank_count_}, {"absent_gpu", absent_gpu_}, {"cases", Json::array()}};
    for (const Result* result : batch) arguments["cases"].push_back(result->params.json());
    return worker_->ask("plan", arguments);
  }

  static void take_plans(std::span<Result* const> batch, const Json& plans) {
    for (size_t i = 0; i < batch.size(); ++i) {
      Result plan = result_from_json(plans.at(i));
      batch[i]->status = plan.status;
      batch[i]->reason = std::move(plan.reason);
      batch[i]->warnings = std::move(plan.warnings);
      batch[i]->work = std::move(plan.work);
    }
  }

  int rank_count_;
  std::string absent_gpu_;
  std::optional<Worker> worker_;
};

int ranks_to_plan(const Params& params, const Host& host, bool for_other_machine) {
  if (!for_other_machine) return slots_for(params, host).count;
  return params.is_text("ranks") ? 1 : params.integer("ranks");
}

}  // namespace

std::vector<Result> plan_cases(std::span<const Case> cases, const Host& host, const std::string& absent_gpu) {
  std::vector<Result> results;
  results.reserve(cases.size());
  std::map<std::string, Family> families;
  for (const Case& one : cases) {
    Result& result = results.emplace_back(blank_result(one));
    try {
      const int rank_count = ranks_to_plan(one.params, host, !absent_gpu.empty());
      result.status = Status::planned;
      if (one.is_command()) continue;
      Family& family = families[family_of(one.params, rank_count)];
      family.rank_count = rank_count;
      family.members.push_back(&result);
    } catch (const Error& failure) {
      record_failure(result, failure);
    }
  }

  for (const auto& [name, family] : families) {
    FamilyPlanner planner(family.rank_count, absent_gpu);
    const std::span members(family.members);
    for (size_t at = 0; at < members.size(); at += batch_size) {
      planner.plan(members.subspan(at, std::min(batch_size, members.size() - at)));
    }
  }
  return results;
}

}  // namespace tbench
