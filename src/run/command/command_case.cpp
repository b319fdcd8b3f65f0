#include "run/command/command_case.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "base/error.hpp"
#include "machine/team.hpp"
#include "machine/topology.hpp"
#include "run/command/shell.hpp"
#include "run/process/launcher.hpp"
#include "run/process/loader_paths.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

constexpr Seconds kLeastTeardownTimeout{10};
constexpr Seconds kGrace{2};
/// A helper, such as `tee` or Python's resource tracker, may outlive the command by this, or this share of its time.
constexpr Seconds kLeastLinger{0.1};
constexpr double kLingerShare = 0.05;

Descriptor open_log(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  Descriptor log(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!log.is_open()) throw Error("cannot write the log {}: {}", path.string(), std::strerror(errno));
  return log;
}

fs::path folder_of(const Params& params) { return params.has("cwd") ? params.text("cwd") : ""; }

void add_costs(Execution& execution, const ExitReport& report, size_t earlier_runs) {
  execution.peak_memory = std::max(execution.peak_memory.value_or(0), report.peak_memory);
  execution.cpu_time = (execution.cpu_time.value_or(0) * earlier_runs + report.cpu_seconds * 1e6) / (earlier_runs + 1);
}

}  // namespace

Seconds teardown_timeout(const Params& params) {
  return params.has("teardown") ? std::max(Seconds(params.number("timeout")), kLeastTeardownTimeout) : Seconds(0);
}

CommandCase::CommandCase(Params params, CommandSettings settings, int cancel)
    : params_(std::move(params)),
      settings_(std::move(settings)),
      mask_(settings_.secrets),
      cancel_(cancel),
      time_left_(params_.number("timeout")),
      watch_(plan_team(params_).cpus),
      metrics_(settings_.figures.mappings("metrics")),
      figures_(std::max<size_t>(metrics_.size(), 1)) {
  if (params_.has("cpus")) run_on(plan_team(params_).cpus);
  if (params_.has("log")) log_ = open_log(params_.text("log") + settings_.log_suffix);
}

CommandCase::~CommandCase() { tear_down(); }

void CommandCase::prepare() {
  if (params_.has("setup")) setup_ = run_step("setup");
  require_preload_files(params_, folder_of(params_));  // only now, since the setup may build them
  warnings_ = missing_library_folders(params_, folder_of(params_));
  const int64_t warmup = params_.has("warmup") ? params_.integer("warmup") : 0;
  for (int64_t i = 0; i < warmup; ++i) run_step("command");
}

void CommandCase::run() {
  std::deque<MetricReader> readers(metrics_.begin(), metrics_.end());
  const bool preloads = environment_of(params_).contains("LD_PRELOAD");
  bool preload_failed = false;
  watch_.begin();
  const auto process = run_step("command", [&](std::string_view output) {
    preload_failed |= preloads && tells_of_failed_preload(output);
    for (MetricReader& reader : readers) reader.read(output);
  });
  watch_.end(process->report().seconds, process->report().cpu_seconds);
  if (readers.empty()) require_finished_work(*process);
  process->stop();
  if (preload_failed) throw Error("a library in the LD_PRELOAD of `env` could not be loaded{}", process->last_lines());

  for (size_t index = 0; index < figures_.size(); ++index) {
    Result& figure = figures_[index];
    if (figure.reason) continue;
    add_costs(figure.execution, process->report(), figure.measurement.values.size());
    if (readers.empty()) {
      figure.measurement.values.push_back(process->report().seconds * 1e6);
    } else {
      take_value(figure, readers[index], *process);
    }
  }
  if (std::ranges::all_of(figures_, [](const Result& figure) { return figure.reason.has_value(); }))
    throw Error("{}", *figures_.front().reason);
}

void CommandCase::take_value(Result& figure, MetricReader& reader, ProcessTree& process) const {
  try {
    const PrintedNumber number = reader.finish();
    figure.measurement.values.push_back(number.value);
    figure.execution.matched.push_back(number.text);
  } catch (const Error& error) {
    // Masked before it is cut, which could leave half of a secret.
    figure.reason = fmt::format("{:.400}{}", mask_(error.what()), process.last_lines());
  }
}

/// The wall time of a command that only starts its work is no result.
void CommandCase::require_finished_work(ProcessTree& process) const {
  const Seconds allowed = std::max(kLeastLinger, Seconds(process.report().seconds * kLingerShare));
  const bool only_starts = params_.is_text("command") && ends_in_background(params_.text("command"));
  if (!only_starts && process.background_ends_by(now() + allowed)) return;
  process.stop();
  throw Error(
      "the command ended while its background jobs were still running, so its time leaves out their work; end it with "
      "`wait $!`, or start a server in `setup`{}",
      process.last_lines());
}

std::vector<Result> CommandCase::finish() {
  for (Result& figure : figures_) {
    Measurement& measurement = figure.measurement;
    measurement.method = "plain";
    measurement.iterations = 1;
    watch_.describe(measurement, metrics_.empty());
    // Runs beyond the repeats are for the latency alone.
    measurement.values.resize(std::min<size_t>(measurement.values.size(), params_.integer("repeats")));
    measurement.evidence.resize(measurement.values.size());
  }
  const std::vector<std::string> warnings = tear_down();
  for (Result& figure : figures_) figure.warnings = warnings;
  return figures_;
}

std::vector<std::string> CommandCase::tear_down() {
  std::vector<std::string> warnings = warnings_;
  if (!std::exchange(torn_down_, true) && params_.has("teardown")) {
    cancel_ = -1;
    time_left_ = teardown_timeout(params_);
    try {
      run_step("teardown");
    } catch (const Error& error) {
      warnings.emplace_back(error.what());
    }
  }
  setup_.reset();
  if (log_error_ != 0) warnings.push_back(fmt::format("the log is cut short: {}", std::strerror(log_error_)));
  return warnings;
}

ProcessSpec CommandCase::spec_of(const std::string& key) const {
  ProcessSpec spec{.arguments = key == "command" ? settings_.launcher : settings_.setup_launcher,
                   .environment = environment_of(params_)};
  const auto own = params_.is_text(key) ? shell_arguments(params_.text(key)) : params_.texts(key);
  spec.arguments.insert(spec.arguments.end(), own.begin(), own.end());
  if (params_.has("cwd")) {
    spec.folder = params_.text("cwd");
    if (std::error_code error; !fs::is_directory(spec.folder, error)) {
      throw Error("`cwd` is not a folder: {}", spec.folder.string());
    }
  }
  return spec;
}

std::unique_ptr<ProcessTree> CommandCase::run_step(const std::string& key, const ProcessTree::Listener& listener) {
  const Moment deadline = now() + time_left_;
  auto process = std::make_unique<ProcessTree>(
      spec_of(key), kGrace,
      ProcessTree::Listeners{listener, [this](std::string_view output) { keep_output(output); }, mask_});
  const std::optional<int> ready = wait_for_any({process->end_descriptor(), cancel_}, deadline);
  time_left_ = deadline - now();

  std::string failure = "was interrupted";
  if (!ready) {
    const double limit = key == "teardown" ? teardown_timeout(params_).count() : params_.number("timeout");
    failure = fmt::format("timed out after the `timeout` of {:g} s", limit);
  } else if (ready == process->end_descriptor()) {
    const Exit exit = Exit::from_wait_status(process->report().wait_status);
    if (exit.ok()) return process;
    failure = exit.text();
  }
  process->stop();
  throw Error("the {} {}{}", key, failure, process->last_lines());
}

void CommandCase::keep_output(std::string_view output) {
  if (log_.is_open() && !write_all(log_.get(), output)) log_error_ = errno;
  if (settings_.echo) write_all(STDERR_FILENO, output);
}

}  // namespace tbench
