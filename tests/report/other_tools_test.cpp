// Each file in data/other-tools was written by the tool that it is named for; only the host's name was changed.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/utc.hpp"
#include "report/made_results.hpp"
#include "report/report.hpp"
#include "results/result_json.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinRel;

std::string tool_text(const std::string& name) {
  return file_text(source_folder() / "tests/report/data/other-tools" / (name + ".json"));
}

Results tool_results(const std::string& name) { return results_from_text(tool_text(name), name); }

std::vector<std::string> ids_in(const Results& results) {
  std::vector<std::string> ids;
  ids.reserve(results.cases.size());
  for (const Result& result : results.cases) ids.push_back(result.id);
  return ids;
}

TEST_CASE("Google Benchmark's repetitions are repeats, and its statistics no cases") {
  const Results results = tool_results("google-benchmark");
  REQUIRE(ids_in(results) ==
          std::vector<std::string>{"sum/1024", "sum/4096", "long_sum/1048576", "fails/repeats:1", "skips/repeats:1"});
  CHECK(results.cases[0].measurement.values.size() == 3);
  // The tool's own means, which it gives in ns and in ms.
  CHECK_THAT(*results.cases[0].average, WithinRel(0.92162266769508722, 1e-12));
  CHECK_THAT(*results.cases[2].average, WithinRel(1007.4359500019150, 1e-12));
  CHECK((results.cases[3].status == Status::error && results.cases[3].reason == "no input"));
  CHECK(results.cases[4].status == Status::skipped);
  CHECK(results.started == "2026-12-30T07:26:17Z");

  const Results means = tool_results("google-benchmark-aggregates");
  REQUIRE(ids_in(means) == std::vector<std::string>{"long_sum/1048576"});
  CHECK_THAT(*means.cases[0].average, WithinRel(1087.2734833659099, 1e-12));
}

TEST_CASE("a counter that is NaN does not spoil Google Benchmark's file") {
  std::string text = tool_text("google-benchmark");
  text.replace(text.find("0.0000000000000000e+00"), 22, "NaN");
  CHECK(results_from_text(text, "f.json").cases.size() == 5);
}

TEST_CASE("hyperfine's runs are repeats, and a command that failed has no time") {
  const Results results = tool_results("hyperfine");
  REQUIRE(ids_in(results) == std::vector<std::string>{"sleep 0.01", "sleep 0.02"});
  CHECK(results.cases[1].measurement.values.size() == 5);
  CHECK_THAT(*results.cases[1].average, WithinRel(25035.521, 1e-9));
  CHECK(tool_results("hyperfine-failing").cases.at(0).reason == "the command failed in 3 of 3 runs");
}

TEST_CASE("pytest-benchmark's mean is kept, with or without its rounds") {
  for (const auto& [file, repeats] : {std::pair("pytest-benchmark", 10), std::pair("pytest-benchmark-saved", 1)}) {
    const Results results = tool_results(file);
    CHECK(results.cases.at(1).id == "test_sort.py::test_sorted[1000]");
    CHECK(results.cases[1].measurement.values.size() == repeats);
    CHECK_THAT(*results.cases[1].average, WithinRel(2.522815964766778, 1e-12));
    CHECK(results.revision->commit == "fe14db9bbb52bcd4fa6b93483776eaad78e771fe");
    CHECK(results.machine.text("cpu") == "AMD EPYC");
  }
}

TEST_CASE("llama-bench's tests are rates, named by the settings that vary") {
  const Results results = tool_results("llama-bench");
  REQUIRE(ids_in(results) == std::vector<std::string>{"pp32/model=llama_256M_Q4_0", "tg16/model=llama_256M_Q4_0"});
  CHECK_THAT(*results.cases[1].average, WithinRel(129.017470, 1e-5));
  CHECK(results.cases[1].better == Better::higher);

  Json rows = Json::parse(tool_text("llama-bench"));
  rows[1] = rows[0];
  rows[1]["n_threads"] = 4;
  const Results lines = results_from_text(rows[0].dump() + "\n" + rows[1].dump() + "\n", "f.jsonl");
  CHECK(lines.cases.at(1).id == "pp32/model=llama_256M_Q4_0/n_threads=4");
}

TEST_CASE("another tool's results compare, and survive as tbench's own") {
  for (const char* name : {"google-benchmark", "hyperfine", "pytest-benchmark", "llama-bench"}) {
    CAPTURE(name);
    const Results base = tool_results(name);
    Results slow = results_from_text(results_text(base), "converted");
    CHECK(Json(slow) == Json(base));
    for (double& value : slow.cases[1].measurement.values) value *= slow.cases[1].better == Better::lower ? 3 : 1.0 / 3;
    const RunComparison run = compare_runs(base, slow, {});
    CHECK((run.cases[0].verdict == Verdict::slower && run.cases[0].after == &slow.cases[1]));
  }
}

TEST_CASE("another tool's damaged file is refused by its fault") {
  const auto refuses = [](const char* name, const char* place, const Json& value, const char* fault) {
    Json json = Json::parse(tool_text(name));
    json[Json::json_pointer(place)] = value;
    CHECK_THROWS_AS(results_from_text(json.dump(), "f.json"), UsageError);
    CHECK_THROWS_WITH(results_from_text(json.dump(), "f.json"), ContainsSubstring(fault));
  };
  refuses("google-benchmark", "/benchmarks/1/time_unit", "weeks", "\"weeks\"");
  refuses("google-benchmark", "/benchmarks/1/real_time", "fast", "benchmarks[1].real_time");
  refuses("google-benchmark", "/benchmarks", Json::array(), "no benchmark");
  refuses("hyperfine", "/results/0/times/2", nullptr, "negative or null");
  refuses("pytest-benchmark", "/benchmarks/0/stats", Json::object(), "\"mean\"");
  refuses("llama-bench", "/1", 7, "llama-bench");
}

TEST_CASE("the format of Google Benchmark holds each measured case once") {
  Results results = made_run({made_case("a", 250), unmeasured_case("b", Status::error, "no"), made_case("c", 40)});
  results.cases[2].unit = "requests/sec";
  results.cases[2].better = Better::higher;
  const std::string text = google_benchmark_report({.results = &results});
  CHECK_THAT(Json::parse(text)["benchmarks"][1]["items_per_second"].get<double>(), WithinRel(40, 1e-9));
  const Results read = results_from_text(text, "written");
  REQUIRE(ids_in(read) == std::vector<std::string>{"a", "c"});
  CHECK_THAT(*read.cases[0].average, WithinRel(250, 1e-9));
  CHECK_THAT(*read.cases[1].average, WithinRel(25000, 1e-9));
}

TEST_CASE("times of any zone become UTC") {
  CHECK(as_utc("2026-01-01T01:30:00.25+02:00") == "2025-12-31T23:30:00Z");
  CHECK(as_utc("2026-01-01 01:30:00") == "2026-01-01T01:30:00Z");
  CHECK(as_utc("01/02/26 10:00:00").empty());
}

}  // namespace
}  // namespace tbench::test
