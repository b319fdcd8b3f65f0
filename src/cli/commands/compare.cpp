#include "cli/commands/compare.hpp"

#include <algorithm>
#include <array>
#include <future>
#include <memory>
#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/options/outputs.hpp"
#include "results/metric_direction.hpp"
#include "results/result_json.hpp"
#include "suite/keys/key_hints.hpp"
#include "suite/keys/key_table.hpp"
#include "suite/values/scalars.hpp"

namespace tbench {
namespace {

struct CompareArguments {
  std::vector<std::string> files;
  CompareFlags compare;
  Outputs outputs;
};

std::string known_key(std::string_view key) {
  std::vector<std::string_view> keys(suite::all_key_names().begin(), suite::all_key_names().end());
  keys.emplace_back("host");
  if (std::ranges::find(keys, key) != keys.end()) return std::string(key);
  const std::optional<std::string_view> meant = suite::meant_key(key, keys);
  throw UsageError("--ignore: no case has a key {:?}; {}", key,
                   meant ? fmt::format("did you mean {}?", *meant) : "`tbench ops` lists the keys");
}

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

std::vector<Results> load_all(const std::vector<std::string>& files, bool with_samples) {
  std::vector<std::future<Results>> loading;
  loading.reserve(files.size());
  for (const std::string& file : files)
    loading.push_back(std::async(std::launch::async, load_measured, file, with_samples));
  std::vector<Results> runs;
  runs.reserve(files.size());
  for (std::future<Results>& run : loading) runs.push_back(run.get());
  return runs;
}

void require_directions(const RunComparison& run) {
  for (const CaseComparison& compared : run.cases) {
    if (compared.verdict == Verdict::unsure && !compared.before->better && !compared.after->better) {
      refuse_unknown_direction("--max-regression", compared.after->name);
    }
  }
}

int compare(const CompareArguments& flags) {
  if (flags.files.size() < 2)
    throw UsageError("compare takes at least two results files: the base, and then the others");
  const CompareOptions options = compare_options_from(flags.compare);
  check_outputs(flags.outputs, std::vector<std::filesystem::path>(flags.files.begin(), flags.files.end()));
  const std::vector<Results> runs = load_all(flags.files, flags.outputs.html.has_value());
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

std::vector<Option> compare_flag_options(CompareFlags& flags, std::string_view max_regression_help) {
  return {{"--max-regression", &flags.max_regression, "PCT", max_regression_help},
          {"--ignore", &flags.ignore, "KEY", "Match cases across this key, such as device, dtype, isa or host"}};
}

CompareOptions compare_options_from(const CompareFlags& flags) {
  CompareOptions options{.gated = flags.max_regression.has_value()};
  try {
    if (flags.max_regression) options.threshold = suite::parse_percentage(*flags.max_regression);
  } catch (const UsageError& error) {
    throw UsageError("--max-regression: {}", error.what());
  }
  for (const std::string& list : flags.ignore) {
    for (const auto key : std::views::split(list, ','))
      options.ignore.push_back(known_key(trimmed({key.begin(), key.end()})));
  }
  return options;
}

Results load_measured(const std::string& path, bool with_samples) {
  Results results = load_results(path, with_samples ? WithSamples::yes : WithSamples::no);
  if (is_plan(results)) {
    throw UsageError("{} is a plan, and has no measurements. `tbench run SUITE --json FILE` writes them", path);
  }
  return results;
}

Command compare_command() {
  const auto flags = std::make_shared<CompareArguments>();
  return {
      .name = "compare",
      .help = "Compare runs, configs or machines.",
      .examples = {"tbench compare yesterday.json today.json",
                   "tbench compare main.json branch.json --max-regression 5% --markdown comment.md  # a gate",
                   "tbench compare f32.json bf16.json --ignore dtype",
                   "tbench compare intel.json amd.json arm.json --html machines.html"},
      .options =
          joined({{{"RESULTS", &flags->files, "FILE", "The base, and then each run to hold against it", {}, true}},
                  compare_flag_options(flags->compare,
                                       "Fail on a case that is missing, broken, or surely slower by more than this"),
                  output_options(flags->outputs, OutputsOf::comparison)}),
      .run = [flags] { return compare(*flags); },
  };
}

}  // namespace tbench
