#include "run/burn_in.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <nlohmann/json.hpp>

#include "report/made_results.hpp"
#include "results/verdict_limit.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

struct ScriptedLaps {
  ScriptedLaps& add(int laps, double average, const Evidence& evidence = {.clock = 4}, Status status = Status::pass) {
    for (int lap = 0; lap < laps; ++lap) {
      Result result = made_case("a", average);
      result.params = result.params.with("max_drift", 0.1);
      result.measurement.evidence.assign(3, evidence);
      result.status = status;
      record.add(std::move(result), at += 60);
    }
    return *this;
  }

  LapRecord record;
  double at = 0;
};

TEST_CASE("a burn-in fails a machine that throttles, even for a while") {
  const Result result = ScriptedLaps().add(6, 100).add(3, 125, {.clock = 3.2}).add(12, 100).record.summary();
  CHECK(result.status == Status::fail);
  CHECK(result.gate == Gate::drift);
  CHECK(result.laps.size() == 21);
  CHECK_THAT(*result.reason,
             ContainsSubstring("after 7:00 it took 25.0% longer") && ContainsSubstring("from 4.00 to 3.20 GHz"));
}

TEST_CASE("a burn-in blames no machine for other programs, or for one stray lap") {
  CHECK(ScriptedLaps().add(3, 100).add(3, 125, {.lost = 0.25, .clock = 4}).record.summary().status == Status::noisy);
  const Result stray = ScriptedLaps().add(4, 100).add(1, 300, {}, Status::fail).add(4, 100).record.summary();
  CHECK(stray.status == Status::pass);
  CHECK_THAT(stray.warnings.at(0), ContainsSubstring("failed in 1 of 9 laps"));
  CHECK(ScriptedLaps().add(4, 100, {}, Status::fail).add(2, 100).record.summary().status == Status::fail);
}

TEST_CASE("one wrong lap decides a burn-in") {
  const Result result = ScriptedLaps().add(8, 100).add(1, 100, {}, Status::wrong).add(8, 100).record.summary();
  CHECK(result.status == Status::wrong);
  CHECK_THAT(*result.reason, ContainsSubstring("after 9:00"));
}

TEST_CASE("scaling counts cores, and the slowest rank is held against the others") {
  Result one = made_case("one", 100);
  one.work.threads = 1;
  const auto scaled = [&](double average) {
    Result all = made_case("all", average);
    all.params = all.params.with("limit", {{"scaling", 0.5}});
    all.work.threads = 16;
    REQUIRE((is_one_thread_of(one, all) && !is_one_thread_of(all, all)));
    gate_scaling(all, one, 8);
    return all;
  };
  CHECK(scaled(24).status == Status::pass);
  CHECK(scaled(50).reason == "each of its 8 cores does 25.0% of the work of one, under the limit of 50%");

  Result ranks = made_case("ranks", 150);
  ranks.params = ranks.params.with("limit", {{"slowest_rank", 0.75}});
  ranks.execution.ranks = {{"a", "cpu:0", {100}}, {"a", "cpu:1", {160}}, {"a", "cpu:2", {100}}};
  judge(ranks);
  CHECK(ranks.status == Status::fail);
  CHECK_THAT(*ranks.reason, ContainsSubstring("rank 1 (cpu:1 on a) has 62.5% of the speed"));
  ranks.execution.ranks[1].values = {120};
  judge(ranks);
  CHECK(ranks.status == Status::pass);
}

}  // namespace
}  // namespace tbench::test
