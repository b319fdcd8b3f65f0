#include "cli/commands/run.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/notice.hpp"
#include "cli/options/gate_flags.hpp"
#include "cli/options/outputs.hpp"
#include "cli/options/selection.hpp"
#include "cli/progress.hpp"
#include "results/units.hpp"
#include "run/baseline_gate.hpp"
#include "run/best.hpp"
#include "run/burn_in.hpp"
#include "run/case_files.hpp"
#include "run/git/against.hpp"
#include "run/previous_results.hpp"
#include "run/resume.hpp"
#include "run/supervisor/host_names.hpp"
#include "run/supervisor/interrupts.hpp"
#include "run/supervisor/supervisor.hpp"
#include "suite/values/scalars.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

struct RunFlags {
  SelectionFlags selection;
  Outputs outputs;
  BaselineFlags baseline;
  std::optional<std::string> against, build, label, hosts, save_tensors, length;
  bool resume = false;
  bool profile = false;
  bool quiet = false;
  bool verbose = false;
};

/// All that can be refused before anything runs. Returns every file that the run reads or writes.
std::vector<fs::path> check_flags(const RunFlags& flags, const Suite& suite) {
  std::vector<fs::path> precious = files_read_by(suite);
  // A command may watch the run's own results, and --resume takes no other file.
  if (flags.resume && flags.outputs.json)
    std::erase_if(precious, [&](const fs::path& file) { return same_file(file, *flags.outputs.json); });
  if (flags.baseline.file) precious.emplace_back(*flags.baseline.file);
  if (flags.hosts && flags.hosts->starts_with('@')) precious.emplace_back(flags.hosts->substr(1));
  check_logs(suite, precious, /*are_written_here=*/!flags.hosts);
  std::ranges::copy(logs_of(suite), std::back_inserter(precious));
  check_outputs(flags.outputs, precious);
  std::ranges::copy(files_of(flags.outputs), std::back_inserter(precious));
  if (flags.save_tensors) check_tensor_folder(*flags.save_tensors, precious);
  return precious;
}

/// Checks out and builds both sides of --against.
std::optional<RevisionGate> revision_gate(const RunFlags& flags) {
  if (!flags.against) {
    if (flags.build) throw UsageError("--build needs --against REV. A plain run never builds");
    return std::nullopt;
  }
  const std::pair<const char*, bool> others[] = {{"--baseline", flags.baseline.file.has_value()},
                                                 {"--ignore", !flags.baseline.compare.ignore.empty()},
                                                 {"--hosts", flags.hosts.has_value()},
                                                 {"--save-tensors", flags.save_tensors.has_value()},
                                                 {"--resume", flags.resume},
                                                 {"--for", flags.length.has_value()}};
  for (const auto& [flag, is_given] : others) {
    if (is_given) throw UsageError("--against does not work with {}; leave out one of them", flag);
  }
  const double threshold = compare_options_from(flags.baseline.compare).threshold;
  check_outputs(flags.outputs, {});
  catch_interrupts();
  return RevisionGate(Project(selection_from(flags.selection), {flags.build, flags.quiet, flags.verbose}),
                      *flags.against, threshold, files_of(flags.outputs));
}

std::optional<Seconds> length_of_burn_in(const RunFlags& flags) {
  if (!flags.length) return std::nullopt;
  if (flags.resume) throw UsageError("--for does not work with --resume: a machine cools in the pause. Start it again");
  try {
    return Seconds(suite::parse_duration(*flags.length));
  } catch (const UsageError& error) {
    throw UsageError("--for: {}", error.what());
  }
}

Results heading(const RunFlags& flags, const Suite& suite, std::span<const Host> hosts) {
  const char* test_config = std::getenv("TEST_CONFIG");
  Results results{.suite = suite.name,
                  .label = flags.label.value_or(test_config != nullptr ? test_config : ""),
                  .started = utc_now(),
                  .revision = suite.files.empty() ? std::nullopt : revision_around(suite.files[0].parent_path()),
                  .machine = flags.hosts ? meet_host("", {}, false).machine : hosts[0].machine};
  if (!flags.hosts) return results;
  Json machines = Json::object();
  for (const Host& host : hosts) {
    machines[host.name] = host.unreachable ? Json{{"unreachable", *host.unreachable}} : host.machine.json();
  }
  results.hosts = Params(std::move(machines));
  return results;
}

/// A stream cannot be rewritten, and gets the results once, at the end.
fs::path file_to_keep_up(const Outputs& outputs) {
  return outputs.json && !is_stream(*outputs.json) ? *outputs.json : "";
}

CaseSettings case_settings(const RunFlags& flags, const Baseline* baseline) {
  return {.profile = flags.profile || flags.outputs.trace,
          .verbose = flags.verbose,
          .tensor_folder = flags.save_tensors ? fs::absolute(*flags.save_tensors) : fs::path(),
          .baseline = baseline != nullptr ? &baseline->results : nullptr};
}

/// Returns the signal that cut the run short, if one did.
std::optional<Interrupted> run_with_progress(const RunFlags& flags, std::span<const Case> cases, std::span<Host> hosts,
                                             const CaseSettings& settings, ResultCollector& collector,
                                             std::optional<RevisionGate>& gate, BurnIn* burn_in = nullptr) {
  size_t count = 0;
  for (const std::vector<size_t>& group : groups_to_run(cases, hosts, collector)) count += group.size();
  std::optional<Progress> progress;
  if (!flags.quiet && count > 0) progress.emplace(count, !flags.verbose);
  RunListener listener = progress ? progress->listener() : RunListener();
  if (burn_in != nullptr) {
    listener.finished = [burn_in, show = listener.finished](std::span<const Result> results) {
      burn_in->take(results);
      if (show) show(results);
    };
  }
  try {
    if (gate) {
      gate->run(cases, hosts, settings, collector, listener);
    } else {
      run_cases(cases, hosts, settings, collector, listener);
    }
  } catch (const Interrupted& interrupted) {
    return interrupted;
  }
  return std::nullopt;
}

std::optional<Interrupted> run_laps(const RunFlags& flags, std::span<const Case> cases, std::span<Host> hosts,
                                    const CaseSettings& settings, ResultCollector& collector, Seconds length) {
  std::optional<RevisionGate> no_gate;
  std::optional<Interrupted> interrupted;
  for (BurnIn burn_in(cases, length, collector); !interrupted && burn_in.start_lap();) {
    if (!flags.quiet)
      notice("Lap {}, at {} of {}", burn_in.laps(), clock_text(std::floor(burn_in.elapsed().count())),
             clock_text(length.count()));
    ResultCollector lap({}, "");
    interrupted = run_with_progress(flags, cases, hosts, settings, lap, no_gate, &burn_in);
  }
  return interrupted;
}

MeasureAgain in_fresh_workers(const RunFlags& flags, std::span<Host> hosts, const Baseline& baseline) {
  return [&flags, &baseline, hosts](std::span<const Case> cases) {
    if (!flags.quiet) notice("Measuring {} again, against the baseline", count_text(cases.size(), "case"));
    ResultCollector again({}, "");
    CaseSettings settings = case_settings(flags, &baseline);
    settings.tensor_folder.clear();
    run_cases(cases, hosts, settings, again);
    return again.close().cases;
  };
}

/// The run that is taken up, if any, with the baseline that now counts.
Resumed starting_point(const RunFlags& flags, std::span<const Case> cases, Results& heading) {
  const StoppableWait wait;  // a baseline may be a pipe
  throw_if_interrupted();
  std::optional<Baseline> baseline =
      load_baseline(flags.baseline, cases, flags.selection.filters, heading.machine, samples_for(flags.outputs));
  if (flags.resume && file_to_keep_up(flags.outputs).empty())
    throw UsageError("--resume needs --json FILE: the file that the interrupted run was writing");
  Resumed start = flags.resume ? run_to_resume(*flags.outputs.json, cases, heading, baseline.has_value()) : Resumed();
  if (baseline) start.baseline = std::move(baseline);
  return start;
}

int run(const RunFlags& flags) {
  const std::optional<Seconds> length = length_of_burn_in(flags);
  std::optional<RevisionGate> gate = revision_gate(flags);
  Suite suite = gate ? gate->suite() : load_suite(selection_from(flags.selection));
  const std::vector<fs::path> files_in_use = check_flags(flags, suite);
  const std::vector<std::string> names = flags.hosts ? host_names(*flags.hosts) : std::vector<std::string>();
  require_directions(suite.cases, flags.baseline.file ? "--baseline" : length ? "--for" : "", names.size());
  if (!gate) catch_interrupts();
  std::vector<Host> hosts = meet_hosts(names, suite.cases);
  suite.cases = one_for_each_gpu(std::move(suite.cases), hosts);

  Results results = heading(flags, suite, hosts);
  if (gate) results.revision = gate->head();
  Resumed start = gate ? Resumed() : starting_point(flags, suite.cases, results);
  const Baseline* baseline = start.baseline ? &*start.baseline : nullptr;

  const PreviousResults previous(file_to_keep_up(flags.outputs), files_in_use);
  ResultCollector collector(std::move(results), file_to_keep_up(flags.outputs), baseline);
  restore_results(std::move(start.finished), suite.cases, hosts, collector);
  if (!start.is_judged) collector.begin();
  const CaseSettings settings = case_settings(flags, baseline);
  std::optional<Interrupted> interrupted =
      length ? run_laps(flags, suite.cases, hosts, settings, collector, *length)
             : run_with_progress(flags, suite.cases, hosts, settings, collector, gate);
  results = collector.close();
  results.complete = !interrupted;

  std::optional<Comparison> comparison;
  try {
    if (gate && !interrupted) {
      comparison = gate->judge(results, suite.cases);
    } else if (baseline && !interrupted) {
      comparison = start.is_judged
                       ? compare_with(*baseline, results)
                       : gate_against(*baseline, results, suite.cases, in_fresh_workers(flags, hosts, *baseline));
    }
  } catch (const Interrupted& signal) {
    interrupted = signal;
    results.complete = false;
  }
  if (interrupted) {
    previous.mention();
    try {
      write_stopped_run(flags.outputs, results, baseline);
    } catch (const Error& error) {
      notice("tbench: {}", error.what());
    }
    return interrupted->exit_code();
  }
  choose_best(results.cases, suite.cases);
  const int code = write_outputs(flags.outputs, results, comparison ? &*comparison : nullptr);
  previous.discard();
  return code;
}

std::vector<Option> own_options(RunFlags& flags) {
  return {
      {"--against", &flags.against, "REV",
       "Race the working tree against this git revision; fail if a case is slower or broken"},
      {"--build", &flags.build, "COMMAND", "With --against: builds each side, in place of the suite's `build`"},
      {"--label", &flags.label, "TEXT", "Name this run in results and reports (default: $TEST_CONFIG)"},
      {"--hosts", &flags.hosts, "LIST", "Run on each of these hosts, through MPI's launcher: a,b,c or @FILE"},
      {"--for", &flags.length, "TIME",
       "Burn in: repeat the suite for this long, such as 2h, and fail a case that slows down"},
      {"--resume", &flags.resume, "", "Finish an interrupted run, from the file that --json names"},
      {"--profile", &flags.profile, "", "Also time each kernel of a graph or model by itself"},
      {"--save-tensors", &flags.save_tensors, "DIR", "Write each case's inputs and outputs as DIR/NUMBER/*.npy"},
      {"--quiet", &flags.quiet, "", "Show no progress"},
      {"--verbose", &flags.verbose, "", "Copy what kernels, libraries and commands print to stderr"},
  };
}

}  // namespace

Command run_command() {
  const auto flags = std::make_shared<RunFlags>();
  return {
      .name = "run",
      .help = "Check each case's output, time it, and pass or fail it.",
      .examples = {"tbench run suite.yaml --json results.json --html report.html",
                   "tbench run --case '{op: matmul, m: 512, n: 512, k: 512}'",
                   "tbench run suite.yaml --filter 'conv*' --set dtype=bf16 --set threads=4",
                   "tbench run suite.yaml --against main                # fail on a regression",
                   "tbench run suite.yaml --baseline main.json          # the same, against saved results",
                   "tbench run --case '{model: resnet50, batch: 8}' --profile  # find the slow layer",
                   "tbench run accept-cpu --for 2h --html burn-in.html",
                   "tbench run accept-gpu --hosts @hosts.txt --format autotest"},
      .options = joined({selection_options(flags->selection), output_options(flags->outputs, OutputsOf::results),
                         baseline_options(flags->baseline), own_options(*flags)}),
      .run = [flags] { return run(*flags); },
  };
}

}  // namespace tbench
