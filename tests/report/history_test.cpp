#include "results/history/history.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/random.hpp"
#include "report/made_results.hpp"
#include "report/report.hpp"
#include "results/history/skim.hpp"
#include "results/result_json.hpp"
#include "stats/change_points.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;

/// Its points claim an error of 0.5%, whatever their `noise`.
LevelChanges changes_in(size_t count, double noise, const std::function<double(size_t)>& level, uint64_t seed = 1) {
  Random random(seed);
  std::vector<SeriesPoint> series;
  for (size_t i = 0; i < count; ++i) {
    double normal = -6;
    for (int part = 0; part < 12; ++part) normal += random.fraction();
    series.push_back({level(i) + noise * normal, 0.005});
  }
  return find_level_changes(series, 0.03);
}

TEST_CASE("noise and spikes are no change") {
  for (uint64_t seed = 1; seed <= 50; ++seed) {
    const auto spiky = [](size_t i) { return i == 0 || i == 40 || i == 41 || i == 70 ? 0.5 : 0; };
    CHECK(changes_in(100, 0.001 * seed, spiky, seed).changes.empty());
  }
}

TEST_CASE("a step is placed and measured") {
  for (uint64_t seed = 1; seed <= 50; ++seed) {
    const auto changes = changes_in(100, 0.008, [](size_t i) { return i < 60 ? 0 : 0.05; }, seed).changes;
    REQUIRE(changes.size() == 1);
    CHECK((!changes[0].is_creep && changes[0].first >= 59 && changes[0].first <= 61));
    CHECK_THAT(changes[0].size, WithinAbs(0.05, 0.007));
  }
}

TEST_CASE("a spike beside a step is not taken for its first run") {
  const auto changes = changes_in(40, 0.002, [](size_t i) { return i < 20 ? 0 : i == 20 ? 0.6 : 0.05; }).changes;
  CHECK((changes.size() == 1 && changes[0].before == 19 && changes[0].first == 21));
}

TEST_CASE("a clear step is found once three runs follow it") {
  for (const size_t before : {3, 10, 97}) {
    const auto level = [&](size_t i) { return i < before ? 0 : 0.1; };
    const auto changes = changes_in(before + 3, 0.004, level).changes;
    CHECK((changes.size() == 1 && changes[0].first == before));
  }
  const LevelChanges early = changes_in(42, 0.004, [](size_t i) { return i < 40 ? 0 : 0.1; });
  CHECK((early.changes.empty() && early.unsettled == 2));
}

TEST_CASE("a creep is one change, and a step that is undone two") {
  const auto creep = changes_in(100, 0.005, [](size_t i) { return 0.001 * i; }).changes;
  REQUIRE(creep.size() == 1);
  CHECK(creep[0].is_creep);
  CHECK_THAT(creep[0].size, WithinAbs(0.1, 0.015));
  const auto undone = changes_in(60, 0.005, [](size_t i) { return i >= 20 && i < 26 ? 0.2 : 0; }).changes;
  CHECK((undone.size() == 2 && undone[0].first == 20 && undone[1].first == 26 && undone[1].size < 0));
}

/// Twelve runs, whose files' names and starts are in the reverse order of their commits. `b` slows at the eighth.
std::vector<Results> made_history() {
  std::vector<Results> runs;
  for (int n = 0; n < 12; ++n) {
    Results& run = runs.emplace_back(made_run({made_case("a", 100), made_case("b", n < 7 ? 100 : 120)}));
    run.revision = {.commit = fmt::format("c{}", n), .subject = "Step", .time = "2026-01-01T00:00:00Z", .depth = n};
    run.started = fmt::format("2026-02-{}T00:00:00Z", 28 - n);
    run.machine = run.machine.with("driver", n < 7 ? "550" : "560");
    if (n >= 7) run.cases[1].work.placement[0].kernel = "ref";
  }
  return runs;
}

History history_from(const std::vector<Results>& runs, const ScratchFolder& folder) {
  for (size_t n = 0; n < runs.size(); ++n) folder.write(fmt::format("{}.json", 99 - n), results_text(runs[n]));
  const std::vector<std::string> named{folder.path()};
  std::vector<std::string> warnings;
  History history = history_of(read_runs(files_in(named), named, warnings), 0.03, [](auto&&...) { return true; });
  history.warnings = warnings;
  return history;
}

TEST_CASE("a history follows the commits, and names a step's commit and causes") {
  const ScratchFolder folder;
  folder.write("cut.json", results_text(made_history()[0]).substr(0, 400));
  const History history = history_from(made_history(), folder);
  const Json json = Json::parse(json_report({.history = &history}));
  REQUIRE(json["cases"][0]["changes"].size() == 1);
  const Json& change = json["cases"][0]["changes"][0];
  CHECK(change["commit"] == "c7");
  CHECK(change["file"] == (folder.path() / "92.json").string());
  CHECK_THAT(change["speedup"]["ratio"].get<double>(), WithinAbs(1 / 1.2, 1e-9));
  CHECK(change["causes"] == Json::array({"driver: 550 -> 560", "kernel: brg:avx512 -> ref"}));
  CHECK(json["cases"][1]["changes"].empty());
  CHECK_THAT(terminal_text(document_of({.history = &history}), false), ContainsSubstring("▁▁▁▁▁▁▁█████") &&
                                                                           ContainsSubstring("slower: +20.0%") &&
                                                                           ContainsSubstring("cut.json is cut short"));
}

TEST_CASE("kinds of machine have histories of their own") {
  std::vector<Results> runs = made_history();
  for (size_t n = 7; n < runs.size(); ++n) runs[n].machine = runs[n].machine.with("cpu", "Another CPU");
  const History history = history_from(runs, {});
  REQUIRE(history.trends.size() == 4);
  for (const Trend& trend : history.trends) CHECK(trend.changes.empty());
}

TEST_CASE("runs that the machine disturbed make no step") {
  std::vector<Results> runs = made_history();
  for (size_t n = 7; n < runs.size(); ++n) runs[n].cases[1].measurement.evidence.assign(3, {.lost = 0.25});
  CHECK(history_from(runs, {}).trends[0].changes.empty());
}

TEST_CASE("a lower clock makes no step, and hides none") {
  std::vector<Results> runs = made_history();
  for (size_t n = 0; n < runs.size(); ++n) {
    for (Result& result : runs[n].cases) result.measurement.evidence.assign(3, {.clock = n < 7 ? 3.0 : 2.5});
  }
  const History history = history_from(runs, {});
  CHECK((history.trends[0].name == "a" && history.trends[0].changes.size() == 1 && history.trends[1].changes.empty()));
}

TEST_CASE("a suspect point counts only if it is no slower than the calm ones around it") {
  std::vector<SeriesPoint> series(20, {0, 0.005});
  for (size_t i = 5; i < 10; ++i) series[i] = {0.5, 0.005, Trust::suspect};
  for (size_t i = 14; i < 20; ++i) series[i] = {0.1, 0.005, i < 16 ? Trust::suspect : Trust::calm};
  series[13].trust = Trust::disturbed;
  const auto changes = find_level_changes(series, 0.03).changes;
  CHECK((changes.size() == 1 && changes[0].before == 12 && changes[0].first == 14));
}

TEST_CASE("a rate that rises is faster, and a case that breaks is told") {
  std::vector<Results> runs = made_history();
  for (Results& run : runs) {
    run.cases[1].unit = "tokens/sec";
    run.cases[1].better = Better::higher;
  }
  runs.back().cases[0] = unmeasured_case("a", Status::wrong, "differs");
  const History history = history_from(runs, {});
  CHECK_THAT(history.trends[0].changes.at(0).speedup.ratio, WithinAbs(1.2, 1e-9));
  CHECK_THAT(history.trends[1].notes.at(0), ContainsSubstring("c11") && ContainsSubstring("wrong"));
}

TEST_CASE("skimming keeps a run's figures in any layout, and gives up on what is cut") {
  Results run = made_run({made_case("a \"}], \\", 100), made_case("b", 7)});
  run.cases[0].measurement.samples = {{0, 1}, {2, 3}, {true, false}};
  run.cases[0].reason = "]}\\";
  const Json json = Json::parse(results_text(run));
  for (const std::string& text : {results_text(run), json.dump(), json.dump(1, '\t')}) {
    const Results trend = results_from_text(skimmed_results(text).value(), "");
    CHECK((trend.cases.at(0).name == run.cases[0].name && trend.cases.at(1).average == run.cases[1].average));
    CHECK(Json(results_from_text(skimmed_results(text, 1).value(), "").cases) == Json::array({Json(run.cases[1])}));
    for (size_t length = 0; length < text.rfind('}'); ++length) REQUIRE(!skimmed_results(text.substr(0, length)));
  }
}

}  // namespace
}  // namespace tbench::test
