#include "cli/commands/compare.hpp"

#include <algorithm>
#include <array>
#include <future>
#include <memory>
#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/options/gate_flags.hpp"
#include "cli/options/outputs.hpp"
#include "results/result_json.hpp"
#include "results/units.hpp"
#include "suite/values/scalars.hpp"

namespace tbench {
namespace {

struct CompareArguments {
  std::vector<std::string> files;
  std::vector<std::string> prices;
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

std::vector<double> prices_of(const CompareArguments& flags) try {
  std::vector<double> prices;
  for (const std::string& list : flags.prices) {
    for (const auto price : std::views::split(list, ',')) {
      prices.push_back(suite::parse_number(trimmed({price.begin(), price.end()})));
      if (prices.back() < 1e-9 || prices.back() > 1e12) throw UsageError("{:g} is no price", prices.back());
    }
  }
  if (!flags.prices.empty() && prices.size() != flags.files.size())
    throw UsageError("there are {} for {}", count_text(prices.size(), "price"), count_text(flags.files.size(), "file"));
  return prices;
} catch (const UsageError& error) {
  throw UsageError("--price: {}. Give each file's price by the hour, with no currency, as in 0.34,0.51", error.what());
}

int compare(const CompareArguments& flags) {
  if (flags.files.size() < 2)
    throw UsageError("compare takes at least two results files: the baseline, and then the others");
  const CompareOptions options = compare_options_from(flags.compare);
  std::vector<double> prices = prices_of(flags);
  check_outputs(flags.outputs, std::vector<std::filesystem::path>(flags.files.begin(), flags.files.end()));
  const std::vector<Results> runs = load_all(flags.files, samples_for(flags.outputs));
  if (options.gated) require_fit_for_gate(runs[0], "the base " + flags.files[0]);
  const std::vector<std::string> labels = labels_of(runs, flags.files);

  Comparison comparison{labels[0], runs.data(), options, {}, std::move(prices)};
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
                   "tbench compare small.json large.json --price 0.34,0.51  # which is better value?",
                   "tbench compare intel.json amd.json arm.json --html machines.html"},
      .options = joined(
          {{{"RESULTS",
             &flags->files,
             "FILE",
             "The baseline's results, and then each run to compare with it",
             {},
             true},
            {"--price", &flags->prices, "LIST",
             "Each file's price by the hour, such as 0.34,0.51; adds work for the money"}},
           compare_flag_options(flags->compare,
                                "Fail on a case that is missing, broken, or slower by more than this, beyond noise"),
           output_options(flags->outputs, OutputsOf::comparison)}),
      .run = [flags] { return compare(*flags); },
  };
}

}  // namespace tbench
