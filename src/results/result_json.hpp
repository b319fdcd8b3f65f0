#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "results/comparison.hpp"
#include "results/result.hpp"

namespace tbench {

constexpr std::string_view kResultsFormat = "tbench-results";
/// The version of the results format that this release writes, and the newest that it reads.
constexpr int kResultsVersion = 1;

/// One case as a single line of JSON, and back. Reading throws an Error that names what is wrong.
std::string result_text(const Result& result);
Result result_from_text(std::string_view text);

/// The same for a case inside a larger document.
Json result_json(const Result& result);
Result result_from_json(const Json& json);

/// The content of a results file. It keeps the baseline of `run --baseline` without its samples.
std::string results_text(const Results& results, const Baseline* baseline = nullptr);

/// Samples are most of a file, and only charts need them.
enum class WithSamples { no, yes };

/// They also take the files of other tools.
/// Throws a UsageError that names `origin` and says whether it is cut short, of a newer version or something else.
Results results_from_text(std::string_view text, std::string_view origin, WithSamples samples = WithSamples::yes);
Results load_results(const std::filesystem::path& path, WithSamples samples = WithSamples::yes);

/// Throws a UsageError for a plan.
void require_measurements(const Results& results, std::string_view origin);
/// `load_results` with that check.
Results load_measured(const std::string& path, WithSamples samples);

/// All that a results file holds.
struct SavedRun {
  Results results;
  std::optional<Baseline> baseline;
};

/// They throw as `load_results` does.
SavedRun run_from_text(std::string_view text, std::string_view origin);
SavedRun load_run(const std::filesystem::path& path);

/// Replaces the file in one step, so that an older one is never left half-written.
void save_results(const Results& results, const Baseline* baseline, const std::filesystem::path& path);

/// What `tbench schema results` prints.
Json results_schema();

}  // namespace tbench
