#include "results/result_json.hpp"

#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "results/acceptance.hpp"
#include "results/figures.hpp"
#include "results/hidden_env.hpp"
#include "results/metric_direction.hpp"
#include "results/other_tools/other_tools.hpp"
#include "results/parse_results.hpp"
#include "results/total.hpp"

namespace tbench {
namespace {

/// Keys that only some kinds of case have are left out of the others. The rest are always there, if only as null.
void drop_unused_keys(Json& result) {
  for (const char* key : {"speedup", "versus", "against", "host", "ranks", "matched", "profile", "retakes", "laps",
                          "input_files", "env_fingerprints"}) {
    if (result[key].empty()) result.erase(key);
  }
}

/// Of a Results or a Baseline.
Json run_json(const auto& run) {
  Json json = run;
  if (json["hosts"].empty()) json.erase("hosts");
  for (Json& result : json["cases"]) drop_unused_keys(result);
  return json;
}

/// Microseconds; or where the run has several totals, those under their titles.
Json total_json(const std::vector<Total>& totals) {
  if (totals.size() == 1 && totals[0].title().empty()) return Json(totals[0].time);
  Json by_title = Json::object();
  for (const Total& total : totals) by_title[total.title()] = total.time;
  return by_title;
}

void check_format(const Json& json, std::string_view origin) {
  const Json format = json.is_object() ? json.value("format", Json()) : Json();
  if (format == "tbench-comparison") {
    throw UsageError("{} is a comparison, not results. Give the files that `tbench run --json` wrote", origin);
  }
  if (format != kResultsFormat) {
    throw UsageError("{} is JSON, but not a results file: its \"format\" is not \"{}\", nor is it from {}", origin,
                     kResultsFormat, kOtherTools);
  }
  const Json version = json.value("version", Json());
  if (!version.is_number() || version < 1 || version != std::trunc(version.get<double>())) {
    throw UsageError("{} is damaged: it has no valid version; {:.40} should be a whole number from 1", origin,
                     json_text(version));
  }
  if (version > kResultsVersion) {
    throw UsageError("{} has results of version {}, and this tbench reads up to version {}. Use a newer tbench", origin,
                     json_text(version), kResultsVersion);
  }
}

void check_required_keys(const Json& json) {
  if (!json.contains("cases")) throw Error("it has no \"cases\"");
  size_t index = 0;
  for (const Json& item : json["cases"]) {
    for (const std::string_view key : {"id", "status"}) {
      if (!item.contains(key)) throw Error("cases[{}] has no \"{}\"", index, key);
    }
    ++index;
  }
}

void check_run(const Results& results) { check_figures(results.cases); }

void check_run(const Baseline& baseline) {
  if (!(baseline.options.threshold >= 0)) throw Error("threshold should be a number from 0");
  check_figures(baseline.results.cases);
}

void bring_up_to_date(Results& results) {
  for (Result& result : results.cases) reread_direction(result);
  hide_stored_env(results);
}

void bring_up_to_date(Baseline& baseline) { bring_up_to_date(baseline.results); }

/// A Results or a Baseline. Throws a UsageError.
template <class Run>
Run read_run(const Json& json, std::string_view origin) {
  try {
    auto run = json_as<Run>(json);
    check_required_keys(json);
    check_run(run);
    bring_up_to_date(run);
    return run;
  } catch (const Error& error) {
    throw UsageError("{} is damaged: {}", origin, error.what());
  }
}

}  // namespace

Json result_json(const Result& result) { return result; }

Result result_from_json(const Json& json) { return json_as<Result>(json); }

std::string result_text(const Result& result) { return json_text(result_json(result)); }

Result result_from_text(std::string_view text) {
  const Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) throw Error("a result is not valid JSON");
  return result_from_json(json);
}

std::string results_text(const Results& results, const Baseline* baseline) {
  Json json{{"format", kResultsFormat}, {"version", kResultsVersion}};
  const auto hosts =
      baseline ? acceptance_of(results, &baseline->results, baseline->options.ignore) : acceptance_of(results);
  if (!hosts.empty()) json["acceptance"] = hosts;
  if (const auto totals = totals_of(results); !totals.empty()) json["total"] = total_json(totals);
  Json run = run_json(results);
  for (auto& member : run.items()) json[member.key()] = std::move(member.value());
  if (baseline) {
    Baseline without_samples = *baseline;
    for (Result& result : without_samples.results.cases) result.measurement.samples = {};
    json["baseline"] = run_json(without_samples);
  }
  // A line for each key of a case keeps a file fit for grep and diff, without a line for each sample.
  return json_text(json, /*levels=*/3) + '\n';
}

Results results_from_text(std::string_view text, std::string_view origin, WithSamples samples) {
  const Json json = parse_results(text, origin, samples);
  if (std::optional<Results> other = results_of_other_tool(json, origin)) return std::move(*other);
  check_format(json, origin);
  return read_run<Results>(json, origin);
}

Results load_results(const std::filesystem::path& path, WithSamples samples) {
  return results_from_text(as_utf8(read_file(path)), path.string(), samples);
}

void require_measurements(const Results& results, std::string_view origin) {
  if (is_plan(results))
    throw UsageError("{} is a plan, and has no measurements. `tbench run SUITE --json FILE` writes them", origin);
}

Results load_measured(const std::string& path, WithSamples samples) {
  Results results = load_results(path, samples);
  require_measurements(results, path);
  return results;
}

SavedRun run_from_text(std::string_view text, std::string_view origin) {
  const Json json = parse_results(text, origin, WithSamples::yes);
  if (std::optional<Results> other = results_of_other_tool(json, origin)) return {std::move(*other)};
  check_format(json, origin);
  SavedRun run{read_run<Results>(json, origin)};
  if (const auto found = json.find("baseline"); found != json.end() && !found->is_null())
    run.baseline = read_run<Baseline>(*found, fmt::format("the baseline in {}", origin));
  return run;
}

SavedRun load_run(const std::filesystem::path& path) { return run_from_text(as_utf8(read_file(path)), path.string()); }

void save_results(const Results& results, const Baseline* baseline, const std::filesystem::path& path) {
  write_file(path, results_text(results, baseline));
}

}  // namespace tbench
