#include "run/tensor_requests.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json_fields.hpp"
#include "machine/limits.hpp"
#include "measure/measure.hpp"
#include "results/result_json.hpp"
#include "run/planner.hpp"

namespace tbench {
namespace {

/// Not `rusage`, which also holds the peak of the process that started this one.
std::optional<int64_t> peak_memory() {
  constexpr std::string_view kLabel = "VmHWM:";
  const std::string status = read_file_if_present("/proc/self/status").value_or("");
  const size_t at = status.find(kLabel);
  if (at == std::string::npos) return std::nullopt;
  return std::stoll(status.substr(at + kLabel.size())) * 1024;
}

std::optional<int64_t> memory_for_each_of(int processes) {
  const std::optional<int64_t> available = available_memory();
  return available ? std::optional(*available / processes) : std::nullopt;
}

void append(std::vector<std::string>& warnings, const std::vector<std::string>& more) {
  warnings.insert(warnings.end(), more.begin(), more.end());
}

Result result_of(const TensorCase& tensor_case, std::optional<std::string> why_wrong) {
  return {.status = why_wrong ? Status::wrong : Status::planned,
          .reason = std::move(why_wrong),
          .warnings = tensor_case.warnings(),
          .work = tensor_case.work()};
}

/// The same on every rank: why the first one that is wrong is so.
std::optional<std::string> wrong_on_any_rank(Job* job, std::optional<std::string> why_wrong) {
  if (job == nullptr) return why_wrong;
  const std::string mine = why_wrong ? fmt::format("rank {} on {}: {}", job->rank(), job->host(), *why_wrong) : "";
  for (std::string& why : gather_texts(*job, mine)) {
    if (!why.empty()) return std::move(why);
  }
  return std::nullopt;
}

/// A GPU sums its gradients where the host cannot time it, so its own pace comes from a profile: one value.
std::vector<double> own_values_on_gpu(TensorCase& tensor_case) {
  tensor_case.profile();
  double time = 0;
  for (const ProfileEntry& entry : tensor_case.work().profile) {
    if (!entry.node.starts_with(":allreduce")) time += entry.time;
  }
  return {time};
}

void add_ranks(WorkerState& state, Result& result) {
  const bool sums_on_gpu = !state.runnable->runs_on_host() && state.params.text("pass") == "train";
  Result mine;
  mine.execution.peak_memory = result.execution.peak_memory;
  mine.execution.ranks = {
      {.host = state.job->host(),
       .device = result.work.placement.empty() ? "" : result.work.placement[0].device,
       .values = sums_on_gpu ? own_values_on_gpu(*state.tensor_case) : state.lockstep->own_values()}};
  for (const std::string& text : gather_texts(*state.job, result_text(mine))) {
    const Execution theirs = result_from_text(text).execution;
    result.execution.ranks.push_back(theirs.ranks.at(0));
    result.execution.peak_memory = std::max(result.execution.peak_memory, theirs.peak_memory);
  }
}

Result plan_case(const Params& params, const TensorCaseOptions& options) {
  try {
    return result_of(TensorCase(params, options), std::nullopt);
  } catch (const Unsupported& error) {
    return {.status = params.flag("optional") ? Status::skipped : Status::error, .reason = error.what()};
  } catch (const std::exception& error) {
    return {.status = Status::error, .reason = error.what()};
  }
}

}  // namespace

Json answer_plan(WorkerState& state, const Json& arguments) {
  const Json& cases = arguments.at("cases");
  const int local_ranks = arguments.at("rank_count");
  const std::string absent_gpu = arguments.at("absent_gpu");
  if (state.team.cpus.empty()) state.team = start_team(Params(cases.at(0)), {0, local_ranks});
  const TensorCaseOptions options{
      .threads = state.team.threads,
      .available_memory = absent_gpu.empty() ? memory_for_each_of(local_ranks) : std::nullopt,
      .absent_gpu = absent_gpu,
      .rank_count = local_ranks};
  Json results = Json::array();
  for (const Json& params : cases) {
    Result result = plan_case(Params(params), options);
    append(result.warnings, state.team.warnings);
    results.push_back(json_of(CasePlan{result.status, result.reason, result.warnings, std::move(result.work)}));
  }
  return results;
}

Json answer_prepare(WorkerState& state, const Json& arguments) {
  Job* job = state.job;
  const CpuShare share = job != nullptr ? CpuShare{job->local_rank(), job->local_size()} : CpuShare{};
  state.params = Params(arguments.at("params"));
  state.schedule = schedule_of(state.params);
  state.schedule.lockstep = job != nullptr;
  state.team = start_team(state.params, share);

  TensorCaseOptions options{.threads = state.team.threads, .available_memory = memory_for_each_of(share.count)};
  if (job != nullptr) {
    options.rank_count = job->size();
    options.ranks = &state.ranks.emplace(*job);
  }
  TensorCase& tensor_case = state.tensor_case.emplace(state.params, options);
  const std::optional<std::string> why_wrong = wrong_on_any_rank(job, tensor_case.prepare());
  if (std::filesystem::path folder = arguments.at("tensor_folder").get<std::string>(); !folder.empty()) {
    if (job != nullptr && job->rank() > 0) folder /= fmt::format("rank{}", job->rank());
    std::filesystem::create_directories(folder);
    tensor_case.save_tensors(folder);
  }

  state.runnable = &tensor_case.runnable();
  if (job != nullptr) {
    const bool is_allreduce = state.params.has("op") && state.params.text("op") == "allreduce";
    state.runnable = &state.lockstep.emplace(*state.runnable, *state.ranks, is_allreduce);
  }
  Result result = result_of(tensor_case, why_wrong);
  append(result.warnings, state.team.warnings);
  return result_json(result);
}

Json answer_measure(WorkerState& state, const Json& /*arguments*/) {
  Timing timing = measure(*state.runnable, state.schedule, state.team);
  return result_json({.warnings = std::move(timing.warnings), .measurement = std::move(timing.measurement)});
}

Json answer_finish(WorkerState& state, const Json& arguments) {
  const std::optional<std::string> why_wrong = wrong_on_any_rank(state.job, state.tensor_case->recheck());
  if (!why_wrong && arguments.at("profile")) state.tensor_case->profile();
  Result result = result_of(*state.tensor_case, why_wrong);
  result.execution.peak_memory = peak_memory();
  if (state.job != nullptr) add_ranks(state, result);

  // Now and not at the exit, so that a crash in a kernel's clean-up is the case's error.
  state.runnable = nullptr;
  state.rounds.reset();
  state.lockstep.reset();
  state.tensor_case.reset();
  return result_json(result);
}

}  // namespace tbench
