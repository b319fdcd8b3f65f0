#include "run/worker/plan_request.hpp"

#include "base/json.hpp"
#include "run/case_result.hpp"
#include "run/plan_messages.hpp"

namespace tbench {
namespace {

CasePlan plan_case(const Params& params, const TensorCaseOptions& options, const Team& team) {
  Result result{.params = params, .status = Status::planned};
  try {
    const TensorCase tensor_case(params, options);
    result.warnings = tensor_case.warnings();
    result.work = tensor_case.work();
  } catch (const std::exception& failure) {
    record_failure(result, failure);
  }
  add_warnings(result, team.warnings);
  return {result.status, std::move(result.reason), std::move(result.warnings), std::move(result.work)};
}

}  // namespace

Json answer_plan(WorkerState& state, const Json& arguments) {
  const auto request = json_as<PlanRequest>(arguments);
  if (state.team.cpus.empty()) state.team = start_team(Params(request.cases.at(0)), {0, request.rank_count});
  const TensorCaseOptions options{
      .threads = state.team.threads,
      .available_memory = request.absent_gpu.empty() ? memory_for_each_of(request.rank_count) : std::nullopt,
      .absent_gpu = request.absent_gpu,
      .rank_count = request.rank_count};
  Json plans = Json::array();
  for (const Json& params : request.cases) plans.push_back(plan_case(Params(params), options, state.team));
  return plans;
}

}  // namespace tbench
