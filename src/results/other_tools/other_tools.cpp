#include "results/other_tools/other_tools.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/direction.hpp"
#include "base/text.hpp"
#include "results/figures.hpp"
#include "results/other_tools/readers.hpp"
#include "results/verdict.hpp"

namespace tbench {
namespace {

struct OtherTool {
  std::string_view name;
  /// Its files have one of these.
  std::vector<const char*> marks;
  Results (*read)(const Json&);
};

const std::vector<OtherTool>& known_tools() {
  using namespace other_tools;
  static const std::vector<OtherTool> tools = {
      {"pytest-benchmark", {"/machine_info", "/benchmarks/0/stats"}, read_pytest_benchmark},
      {"Google Benchmark", {"/context/num_cpus", "/benchmarks/0/real_time"}, read_google_benchmark},
      {"hyperfine", {"/results/0/command"}, read_hyperfine},
      {"llama-bench", {"/0/avg_ts", "/avg_ts"}, read_llama_bench}};
  return tools;
}

void number_namesakes(std::vector<Result>& cases) {
  std::map<std::string, int> uses;
  for (Result& result : cases) {
    if (const int use = ++uses[result.id]; use > 1) result.id += fmt::format("#{}", use);
  }
}

}  // namespace

Result other_tools::measured_case(const std::string& name, std::vector<double> values, const std::string& unit) {
  if (name.empty()) throw Error("a benchmark has no name");
  Result result{.id = name, .name = name, .status = Status::pass, .unit = unit};
  result.better = better_for_unit(unit) == "higher" ? Better::higher : Better::lower;
  if (std::ranges::any_of(values, [](double value) { return !(value >= 0); }))
    throw Error("a figure of {:?} is negative or null", name);
  result.measurement = {.values = std::move(values), .method = "plain", .iterations = 1};
  if (summarise(result)) {
    result.status = Status::error;
    result.reason = "the tool measured nothing above zero";
    result.average.reset();
  }
  return result;
}

std::vector<double> other_tools::microseconds_from(std::vector<double> seconds) {
  for (double& value : seconds) value *= 1e6;
  return seconds;
}

std::optional<Results> results_of_other_tool(const Json& json, std::string_view origin) {
  if (json.contains("format")) return std::nullopt;
  for (const OtherTool& tool : known_tools()) {
    if (std::ranges::none_of(tool.marks, [&](const char* mark) { return json.contains(Json::json_pointer(mark)); }))
      continue;
    try {
      Results results = tool.read(json);
      if (results.cases.empty()) throw Error("it has no benchmark");
      if (results.suite.empty()) results.suite = tool.name;
      results.complete = true;
      number_namesakes(results.cases);
      check_figures(results.cases);
      return results;
    } catch (const Error& error) {
      throw UsageError("{} looks like a file of {}, but {}", origin, tool.name, error.what());
    }
  }
  return std::nullopt;
}

std::optional<std::string> as_strict_json(std::string_view text) {
  static const RE2 kNoNumber(R"((?m)(":\s*)-?(?:NaN|Infinity|nan|inf)(\s*(?:[,}]|$)))");
  static const RE2 kBetweenLines(R"(\}\s*\n\s*\{)");
  std::string strict(trimmed(text));
  const auto has = [&](std::string_view key) { return text.find(key) != text.npos; };
  if (has("\"tbench-results\"") || !(has("\"benchmarks\"") || has("\"avg_ts\""))) return std::nullopt;
  const bool had_no_numbers = RE2::GlobalReplace(&strict, kNoNumber, R"(\1null\2)") > 0;
  if (has("\"avg_ts\"") && RE2::GlobalReplace(&strict, kBetweenLines, "},\n{") > 0) return '[' + strict + ']';
  return had_no_numbers ? std::optional(strict) : std::nullopt;
}

}  // namespace tbench
