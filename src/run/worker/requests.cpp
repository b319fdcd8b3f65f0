#include "run/worker/requests.hpp"

#include <csignal>

#include "backends/cuda/cuda_loader.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "results/result_json.hpp"
#include "run/gpu_peaks.hpp"
#include "run/peaks.hpp"
#include "run/process/launcher.hpp"
#include "run/worker/plan_request.hpp"
#include "run/worker/tensor_requests.hpp"

namespace tbench {
namespace {

Json answer_machine(WorkerState& /*state*/, const Json& arguments) {
  return describe_machine_with_peaks(arguments.at("peaks") ? PeakSource::cache_first : PeakSource::cache_only).json();
}

Json answer_gpus(WorkerState& /*state*/, const Json& /*arguments*/) { return cuda::describe_gpus().json(); }

Json answer_gpu_peaks(WorkerState& /*state*/, const Json& arguments) {
  const PeakSource source = arguments.at("afresh") ? PeakSource::measure : PeakSource::cache_first;
  return Json(peaks_of_gpus(json_as<std::vector<int64_t>>(arguments.at("used")), source));
}

Json answer_set_up(WorkerState& state, const Json& arguments) {
  // The supervisor hangs up before any signal is sent, and the teardown has yet to run then.
  std::signal(SIGTERM, SIG_IGN);
  leave_launcher_environment();
  state.command_case.emplace(Params(arguments.at("params")), json_as<CommandSettings>(arguments.at("settings")),
                             state.supervisor);
  state.command_case->prepare();
  return {};
}

Json answer_run_command(WorkerState& state, const Json& /*arguments*/) {
  state.command_case->run();
  return {};
}

Json answer_tear_down(WorkerState& state, const Json& /*arguments*/) {
  Json figures = Json::array();
  for (const Result& figure : state.command_case ? state.command_case->finish() : std::vector<Result>())
    figures.push_back(result_json(figure));
  return figures;
}

struct Request {
  std::string_view name;
  Json (*answer)(WorkerState& state, const Json& arguments);
};

constexpr Request kRequests[] = {
    {"machine", answer_machine},
    {"gpus", answer_gpus},
    {"gpu_peaks", answer_gpu_peaks},
    {"plan", answer_plan},
    // A tensor case.
    {"prepare", answer_prepare},
    {"share_outputs", answer_share_outputs},
    {"deviation", answer_deviation},
    {"measure", answer_measure},
    {"round", answer_round},
    {"rest", answer_rest},
    {"end_rounds", answer_end_rounds},
    {"finish", answer_finish},
    // A command.
    {"set_up", answer_set_up},
    {"run_command", answer_run_command},
    {"tear_down", answer_tear_down},
};

}  // namespace

Json answer_request(WorkerState& state, std::string_view request, const Json& arguments) {
  for (const auto& [name, answer] : kRequests) {
    if (name == request) return answer(state, arguments);
  }
  throw Error("the worker knows no request '{}'", request);
}

}  // namespace tbench
