#include "results/result_json.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "results/figures.hpp"
#include "results/hidden_env.hpp"
#include "results/json_document.hpp"
#include "results/metric_direction.hpp"

namespace tbench {
namespace {

constexpr std::string_view kFormatName = "tbench-results";

/// Keys that only some kinds of case have are left out of the others. The rest are always there, if only as null.
bool is_left_out(std::string_view key, const Json& value) {
  static constexpr std::string_view kKeys[] = {"speedup", "versus",  "host",        "ranks",           "matched",
                                               "profile", "retakes", "input_files", "env_fingerprints"};
  return value.empty() && std::ranges::find(kKeys, key) != std::end(kKeys);
}

/// A line for each key keeps a file fit for grep and diff, without a line for each sample.
void append_case(std::string& text, const Result& result) {
  std::string_view separator = "    {\n";
  const Json json = result_json(result);
  for (const auto& [key, value] : json.get_ref<const Json::object_t&>()) {
    fmt::format_to(std::back_inserter(text), "{}      \"{}\": {}", separator, key, json_text(value));
    separator = ",\n";
  }
  text += "\n    }";
}

/// A line for each key but `cases`.
void append_heading(std::string& text, const auto& run, std::string_view indent) {
  run.fields(run, [&]<class Member>(std::string_view key, const Member& member) {
    if constexpr (!std::is_same_v<Member, std::vector<Result>>) {
      const Json value = json_of(member);
      if (key != "hosts" || !value.empty()) text += fmt::format("{}\"{}\": {},\n", indent, key, json_text(value));
    }
  });
}

void append_baseline(std::string& text, Baseline baseline) {
  text += ",\n  \"baseline\": {\n";
  append_heading(text, baseline, "    ");
  text += "    \"cases\": [";
  std::string_view separator = "\n      ";
  for (Result& result : baseline.results.cases) {
    result.measurement.samples = {};
    text.append(std::exchange(separator, ",\n      ")).append(result_text(result));
  }
  text += "\n    ]\n  }";
}

/// Cuts out the samples as `append_case` writes them, which is many times faster than parsing their numbers.
/// A file that another tool has laid out anew keeps them, and only loads more slowly.
std::string without_samples(std::string_view text) {
  constexpr std::string_view kOpening = "\n      \"samples\": {\"at\":[";
  std::string rest;
  for (size_t start = text.find(kOpening); start != text.npos; start = text.find(kOpening)) {
    const size_t end = text.find('}', start);
    if (end == text.npos) break;
    rest.append(text.substr(0, start)).append("\n\"samples\": {");
    text.remove_prefix(end);
  }
  return rest.append(text);
}

void check_format(const Json& json, std::string_view origin) {
  const Json format = json.is_object() ? json.value("format", Json()) : Json();
  if (format == "tbench-comparison") {
    throw UsageError("{} is a comparison, not results. Give the files that `tbench run --json` wrote", origin);
  }
  if (format != kFormatName) {
    throw UsageError("{} is JSON, but no results file: its \"format\" is not \"{}\"", origin, kFormatName);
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

Json result_json(const Result& result) {
  Json json = Json::object();
  Result::fields(result, [&](std::string_view key, const auto& member) {
    Json value = json_of(member);
    if (!is_left_out(key, value)) json_detail::put(json, key, std::move(value));
  });
  return json;
}

Result result_from_json(const Json& json) { return json_as<Result>(json); }

std::string result_text(const Result& result) { return json_text(result_json(result)); }

Result result_from_text(std::string_view text) {
  const Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) throw Error("a result is not valid JSON");
  return result_from_json(json);
}

std::string results_text(const Results& results, const Baseline* baseline) {
  std::string text = fmt::format("{{\n  \"format\": \"{}\",\n  \"version\": {},\n", kFormatName, kResultsVersion);
  append_heading(text, results, "  ");
  text += "  \"cases\": [";
  for (const Result& result : results.cases) {
    text += &result == results.cases.data() ? "\n" : ",\n";
    append_case(text, result);
  }
  text += "\n  ]";
  if (baseline) append_baseline(text, *baseline);
  return text += "\n}\n";
}

Results results_from_text(std::string_view text, std::string_view origin, WithSamples samples) {
  const Json json = samples == WithSamples::yes ? parse_json_document(text, origin)
                                                : parse_json_document(without_samples(text), origin);
  check_format(json, origin);
  return read_run<Results>(json, origin);
}

Results load_results(const std::filesystem::path& path, WithSamples samples) {
  return results_from_text(as_utf8(read_file(path)), path.string(), samples);
}

Results load_measured(const std::string& path, WithSamples samples) {
  Results results = load_results(path, samples);
  if (is_plan(results)) {
    throw UsageError("{} is a plan, and has no measurements. `tbench run SUITE --json FILE` writes them", path);
  }
  return results;
}

SavedRun run_from_text(std::string_view text, std::string_view origin) {
  const Json json = parse_json_document(text, origin);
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

Json results_schema() {
  Json schema = {{"$schema", "https://json-schema.org/draft/2020-12/schema"}, {"title", "tbench results"}};
  schema.update(json_schema_of<Results>());
  schema["required"] = {"format", "version", "cases"};
  schema["properties"]["format"] = {{"const", kFormatName}};
  schema["properties"]["version"] = {{"const", kResultsVersion}};
  schema["properties"]["cases"]["items"]["required"] = {"id", "status"};
  Json baseline = json_schema_of<Baseline>();
  baseline["required"] = Json::array({"cases"});
  baseline["properties"]["cases"] = {{"$ref", "#/properties/cases"}};
  schema["properties"]["baseline"] = std::move(baseline);
  return schema;
}

}  // namespace tbench
