#include "results/history/saved_runs.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "results/history/skim.hpp"
#include "results/result_json.hpp"
#include "stats/between_runs.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

/// Nothing where the whole text must be read: it is another tool's, or has a fault to be named with its line.
std::optional<Results> skimmed(const std::string& text, std::optional<size_t> whole_case) try {
  const std::optional<std::string> less = skimmed_results(text, whole_case);
  return less ? std::optional(results_from_text(*less, "")) : std::nullopt;
} catch (const UsageError&) {
  return std::nullopt;
}

CaseReading reading_of(Result& result) {
  CaseReading reading{.unit = result.unit, .host = result.execution.host, .status = result.status};
  if (was_measured(result)) {
    const Measurement& measurement = result.measurement;
    reading.is_measured = true;
    reading.average = *result.average;
    reading.is_of_version_1 = holds_tenth_percentiles(measurement);
    if (measurement.tenth_percentile > 0) reading.tenth_percentile = measurement.tenth_percentile;
    reading.is_command = result.execution.cpu_time.has_value();  // the skimmed file has no `params`
    reading.spread = run_spread(measurement, {.process_for_each_repeat = reading.is_command});
    reading.evidence = mean_evidence(measurement.evidence);
  }
  reading.id = std::move(result.id);
  reading.name = std::move(result.name);
  return reading;
}

RunReadings read_readings(const std::string& file) {
  const std::string text = as_utf8(read_file(file));
  std::optional<Results> results = skimmed(text, std::nullopt);
  if (!results) results = results_from_text(text, file, WithSamples::no);
  require_measurements(*results, file);
  RunReadings run{file};
  run.cases.reserve(results->cases.size());
  for (Result& result : std::exchange(results->cases, {})) run.cases.push_back(reading_of(result));
  run.heading = std::move(*results);
  return run;
}

bool comes_before(const RunReadings& a, const RunReadings& b) {
  const auto place = [](const Results& run) {
    const Revision& revision = run.revision.value_or(Revision());
    return std::tuple(revision.time.empty() ? run.started : revision.time, revision.depth, run.started);
  };
  const auto order = place(a.heading) <=> place(b.heading);
  return order != 0 ? order < 0 : strverscmp(a.file.c_str(), b.file.c_str()) < 0;
}

}  // namespace

std::vector<std::string> files_in(std::span<const std::string> paths) try {
  std::vector<std::string> files;
  std::set<fs::path> seen;
  const auto add = [&](const fs::path& file) {
    if (seen.insert(fs::weakly_canonical(file)).second) files.push_back(file);
  };
  for (const std::string& path : paths) {
    if (is_stream(path)) throw UsageError("{} is a pipe, and a history reads its files twice; save it first", path);
    if (!fs::is_directory(path)) {
      add(path);
      continue;
    }
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      const std::string extension = lower_case(entry.path().extension().string());
      if ((extension == ".json" || extension == ".jsonl") && entry.is_regular_file()) add(entry);
    }
  }
  return files;
} catch (const fs::filesystem_error& error) {
  throw UsageError("cannot read {}: {}", error.path1().string(), error.code().message());
}

std::vector<RunReadings> read_runs(std::span<const std::string> files, std::span<const std::string> named,
                                   std::vector<std::string>& warnings) {
  std::vector<RunReadings> runs(files.size());
  std::vector<std::string> faults(files.size());
#pragma omp parallel for schedule(dynamic)
  for (size_t i = 0; i < files.size(); ++i) {
    try {
      runs[i] = read_readings(files[i]);
    } catch (const std::exception& error) {
      faults[i] = error.what();
    }
  }
  for (size_t i = 0; i < files.size(); ++i) {
    if (faults[i].empty()) continue;
    if (std::ranges::count(named, files[i]) > 0) throw UsageError("{}", faults[i]);
    warnings.push_back("left out: " + faults[i]);
  }
  std::erase_if(runs, [](const RunReadings& run) { return run.file.empty(); });
  std::ranges::sort(runs, comes_before);
  return runs;
}

Result read_case(const std::string& file, size_t number) {
  const std::string text = as_utf8(read_file(file));
  std::optional<Results> alone = skimmed(text, number);
  std::vector<Result> cases = alone ? std::move(alone->cases) : results_from_text(text, file, WithSamples::no).cases;
  if (alone) number = 0;
  if (number >= cases.size()) throw Error("{} changed while it was being read", file);
  return std::move(cases[number]);
}

}  // namespace tbench
