#include "run/supervisor/open_case.hpp"

#include "base/json.hpp"
#include "results/result_json.hpp"
#include "run/case_result.hpp"
#include "run/command/command_case.hpp"

namespace tbench {
namespace {

/// A command's worker keeps the case's deadline itself, and needs a moment beyond it to end what still runs.
constexpr Seconds kCommandMargin{15};

}  // namespace

OpenCase::OpenCase(const Case& one, std::span<const Host> hosts, CaseSettings settings,
                   std::span<const Case* const> figures)
    : result(blank_result(one)), settings_(std::move(settings)) {
  try {
    const std::vector<Slots> job = job_for(one.params, hosts);
    if (one.is_command()) {
      set_up_command(one, job, figures);
    } else {
      prepare_tensors(one, job);
    }
  } catch (const std::exception& failure) {
    record_failure(result, failure);
    worker_.reset();
  }
}

OpenCase::OpenCase(const Case& one, const OpenCase& command, size_t figure) : result(blank_result(one)) {
  result.status = command.result.status;
  result.reason = command.result.reason;
  result.warnings = command.result.warnings;
  if (figure >= command.figures_.size()) return;
  const Result& own = command.figures_[figure];
  result.measurement = own.measurement;
  result.execution = own.execution;
  add_warnings(result, own.warnings);
  if (own.reason) record_failure(result, Error("{}", *own.reason));
}

void OpenCase::prepare_tensors(const Case& one, const std::vector<Slots>& job) {
  ranks_ = total_ranks(job);
  worker_ = std::make_unique<Worker>(WorkerSpec{.job = job,
                                                .environment = environment_of(one.params),
                                                .secrets = one.secrets,
                                                .timeout = Seconds(result.params.number("timeout")),
                                                .fixed_addresses = true,
                                                .frozen_when_idle = settings_.has_rivals && !is_launched(job),
                                                .echo = settings_.verbose});
  awaits_idle_threads_ = settings_.has_rivals && is_launched(job);
  take_check(ask("prepare", {{"params", one.params.json()},
                             {"tensor_folder", settings_.tensor_folder.string()},
                             {"algorithms", settings_.algorithms}}));
  rest();  // a rival may be next, and race its algorithms
}

/// The worker is one process, on the case's host if there is only one, and has `mpiexec` start the command's ranks.
void OpenCase::set_up_command(const Case& one, const std::vector<Slots>& job, std::span<const Case* const> figures) {
  if (settings_.profile) {
    result.warnings.emplace_back("a command has no nodes, so --profile and --trace show nothing of it");
  }
  if (!settings_.tensor_folder.empty()) result.warnings.emplace_back("a command has no tensors for --save-tensors");
  const auto environment = environment_of(one.params);
  Json metrics = Json::array();
  for (const Case* figure : figures) {
    if (figure->params.has("metric")) metrics.push_back(figure->params.json()["metric"]);
  }
  CommandSettings command{
      .secrets = one.secrets, .echo = settings_.verbose, .figures = Params().with("metrics", std::move(metrics))};
  Slots place;
  if (job.size() == 1) {
    place.host = job[0].host;
    command.launcher = launcher_for({{.count = job[0].count}}, environment);
    if (!place.host.empty()) command.log_suffix = "." + place.host;
  } else {
    std::vector<Slots> once_on_each = job;
    for (Slots& slots : once_on_each) slots.count = 1;
    command.launcher = launcher_for(job, environment);
    command.setup_launcher = launcher_for(once_on_each, environment);
  }
  const Seconds grace = teardown_timeout(result.params) + kCommandMargin;
  worker_ = std::make_unique<Worker>(WorkerSpec{
      .job = {place}, .timeout = Seconds(result.params.number("timeout")), .grace = grace, .echo = settings_.verbose});
  ask("set_up", {{"params", one.params.json()}, {"settings", Json(command)}});
}

std::optional<Json> OpenCase::ask(std::string_view request, const Json& arguments) {
  if (!is_open()) return std::nullopt;
  try {
    return worker_->ask(request, arguments);
  } catch (const std::exception& failure) {
    record_failure(result, failure);
  }
  if (result.params.has("command")) tear_down_command();
  worker_.reset();
  return std::nullopt;
}

void OpenCase::rest() {
  if (!awaits_idle_threads_ || ask("rest", Json::object()).value_or(true).get<bool>()) return;
  awaits_idle_threads_ = false;
  result.warnings.emplace_back(
      "a thread of this case never went to sleep, so it slowed the other variants' turns; run them apart");
}

void OpenCase::take_timing(std::string_view request, const Json& arguments) {
  const std::optional<Json> reply = ask(request, arguments);
  if (!reply) return;
  Result timed = result_from_json(*reply);
  result.measurement = std::move(timed.measurement);
  add_warnings(result, timed.warnings);
}

bool OpenCase::finish() {
  if (!is_open()) return false;
  if (result.params.has("command")) {
    tear_down_command();
  } else {
    take_check(ask("finish", {{"profile", settings_.profile}}));
  }
  const bool is_fit = is_open() && !result.reason;
  worker_.reset();
  return is_fit;
}

/// The reply also holds the values of the runs that succeeded.
void OpenCase::tear_down_command() {
  try {
    for (const Json& figure : worker_->ask("tear_down", Json::object())) figures_.push_back(result_from_json(figure));
  } catch (const std::exception& failure) {
    if (!result.reason) record_failure(result, failure);
  }
}

void OpenCase::take_check(const std::optional<Json>& reply) {
  if (!reply) return;
  Result checked = result_from_json(*reply);
  result.work = std::move(checked.work);
  result.execution = std::move(checked.execution);
  add_warnings(result, checked.warnings);
  if (checked.status != Status::wrong) return;
  result.status = Status::wrong;
  result.reason = checked.reason;
  result.work.check.status = "wrong";  // perhaps on another rank than the one whose work this is
  result.measurement = {};             // the time of wrong work is no result
  result.speedup.reset();
  result.deviation.reset();
  worker_.reset();
}

}  // namespace tbench
