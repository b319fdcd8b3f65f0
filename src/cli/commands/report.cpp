#include "cli/commands/report.hpp"

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/options/outputs.hpp"
#include "results/result_json.hpp"
#include "run/previous_results.hpp"

namespace tbench {
namespace {

struct ReportArguments {
  std::string file;
  std::optional<std::string> label;
  Outputs outputs;
};

Comparison saved_comparison(const SavedRun& saved, const std::string& file) {
  try {
    return compare_with(*saved.baseline, saved.results);
  } catch (const UsageError& error) {
    throw UsageError("the baseline in {} and its cases: {}", file, error.what());
  }
}

int report(const ReportArguments& flags) {
  const std::vector<std::filesystem::path> inputs{flags.file};
  check_outputs(flags.outputs, inputs);
  SavedRun saved = load_run(flags.file);
  Results& results = saved.results;
  const auto has_profile = [](const Result& result) { return !result.work.profile.empty(); };
  if (flags.outputs.trace && std::ranges::none_of(results.cases, has_profile)) {
    throw UsageError("--trace: {} has no profile. Run the suite with --profile", flags.file);
  }
  if (flags.label) results.label = *flags.label;
  if (!results.complete && flags.outputs.json && !is_stream(*flags.outputs.json))
    PreviousResults(*flags.outputs.json, inputs).mention();
  if (is_plan(results)) {
    write_plan(flags.outputs, results);
  } else if (saved.baseline && !results.complete) {
    write_stopped_run(flags.outputs, results, &*saved.baseline);
  } else if (saved.baseline) {
    const Comparison comparison = saved_comparison(saved, flags.file);
    write_outputs(flags.outputs, results, &comparison);
  } else {
    write_outputs(flags.outputs, results);
  }
  return 0;
}

}  // namespace

Command report_command() {
  const auto flags = std::make_shared<ReportArguments>();
  return {
      .name = "report",
      .help = "Write any report again from saved results.",
      .examples = {"tbench report results.json", "tbench report results.json --html report.html --junit junit.xml",
                   "tbench report results.json --format autotest --label dgx"},
      .options = joined(
          {{{"RESULTS", &flags->file, "FILE", "What `tbench run --json` wrote, or another tool's JSON", {}, true},
            {"--label", &flags->label, "TEXT", "Use this label in place of the saved one"}},
           output_options(flags->outputs, OutputsOf::results)}),
      .run = [flags] { return report(*flags); },
  };
}

}  // namespace tbench
