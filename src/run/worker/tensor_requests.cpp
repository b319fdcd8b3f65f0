#include "run/worker/tensor_requests.hpp"

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "machine/idle_threads.hpp"
#include "machine/system_files.hpp"
#include "measure/measure.hpp"
#include "results/result_json.hpp"
#include "run/case_result.hpp"
#include "run/process/loader_paths.hpp"
#include "run/tensor/gather.hpp"
#include "stats/disturbance.hpp"
#include "stats/latency.hpp"

namespace tbench {
namespace {

/// Not `rusage`, which also holds the peak of the process that started this one.
std::optional<int64_t> peak_memory() {
  const std::optional<double> kibibytes = leading_number(field_in("/proc/self/status", "VmHWM"));
  return kibibytes ? std::optional(static_cast<int64_t>(*kibibytes) * 1024) : std::nullopt;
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
std::vector<double> own_values_on_gpu(WorkerState& state) {
  state.tensor_case->profile(state.timing_options, state.team);
  double time = 0;
  for (const ProfileEntry& entry : state.tensor_case->work().profile) {
    if (!entry.node.starts_with(":allreduce")) time += entry.time;
  }
  return {time};
}

void add_ranks(WorkerState& state, Result& result) {
  const bool sums_on_gpu = !state.runnable->runs_on_host() && state.params.text("pass") == "train";
  Execution mine{.peak_memory = result.execution.peak_memory, .gpu_processes = result.execution.gpu_processes};
  mine.ranks = {{.host = state.job->host(),
                 .device = result.work.placement.empty() ? "" : result.work.placement[0].device,
                 .values = sums_on_gpu ? own_values_on_gpu(state) : state.lockstep->own_values()}};
  for (const std::string& text : gather_texts(*state.job, json_text(Json(mine)))) {
    const auto theirs = json_as<Execution>(Json::parse(text));
    result.execution.ranks.push_back(theirs.ranks.at(0));
    result.execution.peak_memory = std::max(result.execution.peak_memory, theirs.peak_memory);
    result.execution.gpu_processes = std::max(result.execution.gpu_processes, theirs.gpu_processes);
  }
}

/// Every rank waits for the slowest, so what any of them saw is evidence for all.
void pool_witnesses(Job& job, Timing& timing) {
  Measurement& mine = timing.measurement;
  Result pooled{.warnings = timing.warnings,
                .measurement = {.evidence = mine.evidence, .least_latency = mine.least_latency}};
  for (const std::string& text : gather_texts(job, result_text(pooled))) {
    const Result theirs = result_from_text(text);
    add_warnings(pooled, theirs.warnings);
    for (size_t i = 0; i < std::min(mine.evidence.size(), theirs.measurement.evidence.size()); ++i) {
      mine.evidence[i] = worst_evidence(std::array{mine.evidence[i], theirs.measurement.evidence[i]});
    }
    if (!mine.least_latency || !theirs.measurement.least_latency) continue;
    for (const Percentile& percentile : kPercentiles) {
      std::optional<double>& least = (*mine.least_latency).*percentile.member;
      least = std::min(least, (*theirs.measurement.least_latency).*percentile.member);
    }
  }
  timing.warnings = std::move(pooled.warnings);
}

Json timing_reply(Job* job, Timing timing) {
  if (job != nullptr) pool_witnesses(*job, timing);
  return result_json({.warnings = std::move(timing.warnings), .measurement = std::move(timing.measurement)});
}

}  // namespace

Json answer_prepare(WorkerState& state, const Json& arguments) {
  Job* job = state.job;
  const CpuShare share = job != nullptr ? CpuShare{job->local_rank(), job->local_size()} : CpuShare{};
  state.params = Params(arguments.at("params"));
  require_preloaded(state.params);
  state.timing_options = timing_options_of(state.params);
  state.timing_options.lockstep = job != nullptr;
  state.team = start_team(state.params, share);

  TensorCaseOptions options{.threads = state.team.threads, .available_memory = memory_for_each_of(share.count)};
  options.algorithms = arguments.at("algorithms");
  if (job == nullptr) options.choosing = Choosing::by_race;  // ranks would disturb each other's races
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
  add_warnings(result, state.team.warnings);
  add_warnings(result, missing_library_folders(state.params));
  return result_json(result);
}

Json answer_share_outputs(WorkerState& state, const Json& arguments) {
  state.shared.reset();
  if (!arguments.at("share") || (state.job != nullptr && state.job->rank() > 0)) return {};
  return state.shared.emplace(state.tensor_case->first_iteration()).address().json();
}

Json answer_deviation(WorkerState& state, const Json& arguments) {
  if (state.job != nullptr && state.job->rank() > 0) return {};
  const FirstIteration own = state.tensor_case->first_iteration();
  try {
    return result_json({.deviation = deviation_from(Params(arguments), own, state.params.has("max_deviation"))});
  } catch (const Error& error) {
    return result_json({.warnings = {fmt::format("there is no deviation, since {}", error.what())}});
  }
}

Json answer_measure(WorkerState& state, const Json& /*arguments*/) {
  return timing_reply(state.job, measure(*state.runnable, state.timing_options, state.team));
}

Json answer_round(WorkerState& state, const Json& arguments) {
  if (!state.rounds) state.rounds.emplace(*state.runnable, state.timing_options, state.team);
  const Round round =
      state.rounds->take_round(arguments.at("planned"), json_as<std::optional<int>>(arguments.at("cpu")));
  return {{"round", Json(round)}, {"cpu", state.rounds->cpu()}};
}

Json answer_rest(WorkerState& state, const Json& /*arguments*/) {
  const bool is_asleep = let_threads_fall_asleep();
  if (state.job == nullptr) return is_asleep;
  return std::ranges::all_of(gather_texts(*state.job, is_asleep ? "" : "awake"), &std::string::empty);
}

Json answer_end_rounds(WorkerState& state, const Json& arguments) {
  return timing_reply(state.job, state.rounds->end_rounds(json_as<std::vector<size_t>>(arguments.at("counted"))));
}

Json answer_finish(WorkerState& state, const Json& arguments) {
  const std::optional<std::string> why_wrong = wrong_on_any_rank(state.job, state.tensor_case->recheck());
  state.rounds.reset();
  if (!why_wrong && arguments.at("profile")) state.tensor_case->profile(state.timing_options, state.team);
  Result result = result_of(*state.tensor_case, why_wrong);
  result.execution.peak_memory = peak_memory();
  if (const int count = state.tensor_case->gpu_processes(); count > 0) result.execution.gpu_processes = count;
  if (state.job != nullptr) add_ranks(state, result);

  // Now and not at the exit, so that a crash in a kernel's clean-up is the case's error.
  state.runnable = nullptr;
  state.lockstep.reset();
  state.tensor_case.reset();
  return result_json(result);
}

}  // namespace tbench
