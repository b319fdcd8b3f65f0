#include "cli/commands/compare.hpp"

#include <algorithm>
#include <array>
#include <future>
#include <memory>

#include "base/error.hpp"
#include "cli/options/gate_flags.hpp"
#include "cli/options/outputs.hpp"
#include "results/result_json.hpp"

namespace tbench {
namespace {

struct CompareArguments {
  std::vector<std::string> files;
  CompareFlags compare;
  Outputs outputs;
};

/// A run's own label, unless another has it too; or else the first of its file's stem, its host's name and its path
/// that no other run has.
std::vector<std::string> labels_of(const std::vector<Results>& runs, const std::vector<std::string>& files) {
  std::vector<std::array<std::string, 3>> names;
  for (size_t i = 0; i < runs.size(); ++i) {
    const std::string host = runs[i].machine.is_text("hostname") ? runs[i].machine.text("hostname") : "";
    names.push_back({runs[i].label, std::filesystem::path(files[i]).stem().string(), host});
  }
  std::vector<std::string> labels = files;
  for (size_t i = 0; i < runs.size(); ++i) {
    for (size_t kind = names[i].size(); kind-- > 0;) {
      const std::string& name = names[i][kind];
      const auto uses = std::ranges::count(names, name, [&](const auto& each) { return each[kind]; });
      if (!name.empty() && uses == 1) labels[i] = name;
    }
  }
  return labels;
}

std::vector<Results> load_all(const std::vector<std::string>& files, WithSamples samples) {
  std::vector<std::future<Results>> loading;
  loading.reserve(files.size());
  for (const std::string& file : files) loading.push_back(std::async(std::launch::async, load_measured, file, samples));
  std::vector<Results> runs;
  runs.reserve(files.size());
  for (std::future<Results>& run : loading) runs.push_back(run.get());
  return runs;
}

int compare(const CompareArguments& flags) {
  if (flags.files.size() < 2)
    throw UsageError("compare takes at least two results files: the baseline, and then the others");
  const CompareOptions options = compare_options_from(flags.compare);
  check_outputs(flags.outputs, std::vector<std::filesystem::path>(flags.files.begin(), flags.files.end()));
  const std::vector<Results> runs = load_all(flags.files, samples_for(flags.outputs));
  if (options.gated) require_fit_for_gate(runs[0], "the base " + flags.files[0]);
  const std::vector<std::string> labels = labels_of(runs, flags.files);

  Comparison comparison{labels[0], runs.data(), options};
  for (size_t i = 1; i < runs.size(); ++i) {
    try {
      comparison.runs.push_back(compare_runs(runs[0], runs[i], options));
    } catch (const UsageError& error) {
      throw UsageError("{} and {}: {}", flags.files[0], flags.files[i], error.what());
    }
    comparison.runs.back().label = labels[i];
    if (options.gated) require_directions(comparison.runs.back());
  }
  write_comparison(flags.outputs, comparison);
  return exit_code(comparison, flags.outputs.allow_noisy);
}

}  // namespace

Command compare_command() {
  const auto flags = std::make_shared<CompareArguments>();
  return {
      .name = "compare",
      .help = "Compare saved results of runs, configurations or machines.",
      .examples = {"tbench compare yesterday.json today.json",
                   "tbench compare main.json branch.json --max-regression 5% --markdown comment.md  # a gate",
                   "tbench compare f32.json bf16.json --ignore dtype",
                   "tbench compare intel.json amd.json arm.json --html machines.html"},
      .options = joined(
          {{{"RESULTS",
             &flags->files,
             "FILE",
             "The baseline's results, and then each run to compare with it",
             {},
             true}},
           compare_flag_options(flags->compare,
                                "Fail on a case that is missing, broken, or slower by more than this, beyond noise"),
           output_options(flags->outputs, OutputsOf::comparison)}),
      .run = [flags] { return compare(*flags); },
  };
}

}  // namespace tbench
