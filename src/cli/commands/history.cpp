#include "cli/commands/history.hpp"

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/options/gate_flags.hpp"
#include "cli/options/outputs.hpp"
#include "results/history/history.hpp"
#include "suite/suite.hpp"

namespace tbench {
namespace {

struct HistoryArguments {
  std::vector<std::string> paths, filters;
  std::string least_change = "3%";
  Outputs outputs;
};

/// What an earlier `history --json` left in the folder is no input, and may be written again.
bool is_own_output(const std::string& file, const Outputs& outputs) {
  return outputs.json && same_file(file, *outputs.json) &&
         read_file_if_present(file).value_or("").substr(0, 100).find(kHistoryFormat) != std::string::npos;
}

int history(const HistoryArguments& flags) {
  const double least_change = percentage_of_flag("--min-change", flags.least_change);
  std::vector<std::string> files = files_in(flags.paths);
  std::erase_if(files, [&](const std::string& file) { return is_own_output(file, flags.outputs); });
  check_outputs(flags.outputs, std::vector<std::filesystem::path>(files.begin(), files.end()));
  std::vector<std::string> warnings;
  std::vector<RunReadings> runs = read_runs(files, flags.paths, warnings);
  if (runs.empty()) {
    throw UsageError("there are no results in {}; {}", flags.paths.front(),
                     warnings.empty() ? "`tbench run SUITE --json FOLDER/NAME.json` saves some" : warnings.front());
  }
  History found = history_of(std::move(runs), least_change, [&](const std::string& name, const std::string& id) {
    return flags.filters.empty() ||
           std::ranges::any_of(flags.filters, [&](const std::string& glob) { return filter_selects(glob, name, id); });
  });
  found.warnings = std::move(warnings);
  write_history(flags.outputs, found);
  return 0;
}

}  // namespace

Command history_command() {
  const auto flags = std::make_shared<HistoryArguments>();
  return {
      .name = "history",
      .help = "Show each case's trend over saved runs, and find where it changed.",
      .examples = {"tbench history results/", "tbench history results/ --filter 'conv*' --html history.html"},
      .options = joined({{{"RESULTS", &flags->paths, "FILE", "Results files, or folders that hold them", {}, true},
                          {"--filter", &flags->filters, "GLOB", "Keep only the cases whose name or id matches"},
                          {"--min-change", &flags->least_change, "PCT", "The smallest change to report (default: 3%)"}},
                         output_options(flags->outputs, OutputsOf::history)}),
      .run = [flags] { return history(*flags); },
  };
}

}  // namespace tbench
