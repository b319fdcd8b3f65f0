#include "results/verdict.hpp"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "stats/paired.hpp"
#include "stats/summary.hpp"

namespace tbench::test {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
using enum Status;

Result judged(std::vector<double> values, std::string_view keys, std::vector<Evidence> evidence = {},
              Better better = Better::lower) {
  Result result{.params = Params::parse(keys),
                .better = better,
                .measurement = {.values = std::move(values), .evidence = std::move(evidence)}};
  judge(result);
  return result;
}

constexpr std::string_view kFivePercent = R"({"max_error": 0.05})";

TEST_CASE("max-error fails only when it is strictly over its threshold") {
  const Result at = judged({39, 40, 41}, kFivePercent);
  CHECK(at.status == pass);
  CHECK(std::tuple(at.minimum, at.average, at.maximum, at.max_error, at.threshold) ==
        std::tuple(39.0, 40.0, 41.0, 0.05, 0.05));
  CHECK(judged({39e-7, 40e-7, 41e-7}, kFivePercent).status == pass);

  const Result over = judged({39, 40, 41.01}, kFivePercent);
  CHECK(over.status == fail);
  CHECK(over.gate == Gate::max_error);
  CHECK_THAT(*over.reason, ContainsSubstring("5.02%, and `max_error` allows 5%"));
}

TEST_CASE("one value has no max-error, and `off` only reports it") {
  CHECK_FALSE(judged({40}, kFivePercent).max_error);
  const Result off = judged({10, 30}, R"({"max_error": null})");
  CHECK(off.status == pass);
  CHECK(off.max_error == 1);
  CHECK_FALSE(off.threshold);
}

TEST_CASE("values without a positive, finite average are an error") {
  for (const auto& values : {std::vector<double>{}, {0, 0}, {-3, 1}, {1e308, 1e308}}) {
    CHECK(judged(values, kFivePercent).status == error);
  }
}

TEST_CASE("evidence excuses a spread only where it is large enough, and in the right place") {
  const Evidence quiet, shared{.contention = 0.3}, trifle{.lost = 0.005};
  CHECK(judged({100, 100, 120}, kFivePercent, {quiet, quiet, shared}).status == noisy);
  CHECK(judged({100, 100, 145}, kFivePercent, {quiet, quiet, {.contention = 0.1}}).status == noisy);
  CHECK(judged({100, 100, 145}, kFivePercent, {quiet, quiet, {.contention = 0.04}}).status == fail);
  CHECK(judged({100, 100, 230}, kFivePercent, {quiet, quiet, shared}).status == fail);
  CHECK(judged({100, 100, 120}, kFivePercent, {shared, quiet, quiet}).status == fail);
  CHECK(judged({100, 115, 120}, kFivePercent, {quiet, quiet, shared}).status == fail);
  CHECK(judged({100, 100, 107}, kFivePercent, {quiet, quiet, {.crowding = 0.3}}).status == noisy);
  CHECK(judged({100, 100, 120}, kFivePercent, {quiet, quiet, {.crowding = 0.3}}).status == fail);
  CHECK(judged({100, 100, 105.3}, kFivePercent, {quiet, quiet, trifle}).status == fail);
  CHECK(judged({100, 100, 80}, kFivePercent, {quiet, quiet, shared}, Better::higher).status == noisy);
  CHECK(judged({100, 100, 120}, kFivePercent, {quiet, quiet, shared}, Better::higher).status == fail);
}

TEST_CASE("a repeat that was starved of its CPU proves nothing, however slow it was") {
  const Evidence quiet, starved{.contention = 0.4, .lost = 0.7, .crowding = 0.7};
  const Result stalled = judged({2, 2, 20000}, kFivePercent, {quiet, quiet, starved});
  CHECK(stalled.status == noisy);
  CHECK_THAT(*stalled.reason, ContainsSubstring("other programs took 70% of a repeat"));
  CHECK(judged({100, 100, 150}, kFivePercent, {quiet, quiet, {.crowding = 0.5}}).status == noisy);
  CHECK(judged({100, 100, 150}, kFivePercent, {{.crowding = 0.5}, quiet, quiet}).status == fail);

  Result limited = judged({20000}, R"({"limit": {"max": 3}})", {starved});
  CHECK(limited.status == fail);
  limited.work.threads = 2;
  judge(limited);
  CHECK(limited.status == noisy);
}

TEST_CASE("memory excuses a kernel only as far as it spends its time there") {
  const auto status_with = [](double pass, double share, double jitter) {
    const Evidence before{.memory_pass = 100, .memory_share = share};
    return judged({100, 108}, kFivePercent,
                  {before, {.memory_pass = pass, .memory_share = share, .memory_jitter = jitter}})
        .status;
  };
  CHECK(status_with(104, 1, 0) == noisy);
  CHECK(status_with(100, 1, 0.08) == noisy);
  CHECK(status_with(100, 1, 0.01) == fail);
  CHECK(status_with(130, 0.01, 0.3) == fail);
}

TEST_CASE("a limit bounds the average, and a disturbance excuses only slowness") {
  constexpr std::string_view kLimit = R"({"limit": {"min": 90, "max": 110}})";
  const std::vector<Evidence> shared = {{.lost = 0.5}};
  CHECK(judged({90}, kLimit).status == pass);
  CHECK(judged({110}, kLimit).status == pass);
  CHECK(judged({111}, kLimit).gate == Gate::limit);
  CHECK(judged({89}, kLimit).reason == "the average, 89 us, is under the limit of 90");
  CHECK(judged({200}, kLimit, shared).status == noisy);
  CHECK(judged({300}, kLimit, shared).status == fail);
  CHECK(judged({80}, kLimit, shared).status == fail);
  CHECK(judged({80}, kLimit, shared, Better::higher).status == noisy);
}

TEST_CASE("a failed gate wins over a noisy one, and both are told") {
  const Result result = judged({100, 150}, R"({"max_error": 0.05, "limit": {"max": 50}})", {{}, {.lost = 0.4}});
  CHECK(result.status == fail);
  CHECK(result.gate == Gate::limit);
  CHECK_THAT(*result.reason, ContainsSubstring("limit of 50") && ContainsSubstring("`max_error`"));
}

TEST_CASE("max_regression fails what is surely slower, and is never passed for want of a control") {
  const auto status_with = [](std::optional<Speedup> speedup) {
    Result result{.id = "new", .params = Params::parse(R"({"max_regression": 0.05})"), .measurement = {{1}}};
    result.speedup = speedup;
    result.versus = Variant{"old"};
    judge(result);
    return result.status;
  };
  CHECK(status_with({{1.5, 1.2, 1.8}}) == pass);
  CHECK(status_with({{0.97, 0.95, 0.99}}) == pass);
  CHECK(status_with({{0.95, 0.94, 0.96}}) == noisy);
  CHECK(status_with({{1, 0.8, 1.2}}) == noisy);
  CHECK(status_with({{0.94, 0.93, 0.95}}) == fail);
  CHECK(status_with(std::nullopt) == error);
}

TEST_CASE("an image model's times become images a second") {
  Result result{.measurement = {.values = {5e5, 4e5}, .plain_average = 1e6, .samples = {.values = {2e6}}}};
  result.execution.ranks = {{.values = {5e5}}, {.values = {2.5e5}}};
  express_as_rate(result, 16);
  CHECK(result.measurement.values == std::vector<double>{32, 40});
  CHECK(result.measurement.plain_average == 16);
  CHECK(result.measurement.samples.values.at(0) == 8);
  CHECK(result.execution.ranks.at(1).values.at(0) == 32);
  CHECK(result.better == Better::higher);
}

TEST_CASE("among exit codes 1 wins over 3, and 3 over 4") {
  const auto code = [](const std::vector<Status>& statuses, bool allow_noisy = false) {
    std::vector<Result> cases;
    cases.reserve(statuses.size());
    for (const Status status : statuses) cases.push_back({.status = status, .measurement = {{1}}, .average = 1});
    return exit_code(cases, allow_noisy);
  };
  CHECK(code({pass, skipped}) == 0);
  CHECK(code({skipped}) == 3);
  CHECK(code({}) == 3);
  CHECK(code({pass, noisy}) == 4);
  CHECK(code({noisy}, true) == 0);
  CHECK(code({noisy, error}, true) == 3);
  CHECK(code({noisy, error, fail}, true) == 1);
  CHECK(code({wrong}) == 1);
}

TEST_CASE("quantiles interpolate") {
  CHECK(quantile({4, 1, 3, 2, 5}, 0.1) == Approx(1.4));
  CHECK(quantile({7}, 0.1) == 7);
  CHECK(median({4, 1, 3, 2}) == 2.5);
  CHECK(standard_deviation(std::vector<double>{39, 40, 41}) == 1);
}

TEST_CASE("a paired interval is Student's, about the ratio of the averages") {
  // t is 9.925 for three pairs, and 0.5, 1 and 1.5 have a standard error of 0.28868.
  const std::vector<Turn> control = {{1}, {2}, {3}}, variant(3, {1});
  const Speedup speedup = paired_speedup(2, control, variant, 0);
  CHECK(speedup.ratio == 2);
  CHECK(speedup.high == Approx(2 * std::exp(9.925 * 0.28868)).epsilon(1e-3));
  CHECK(speedup.low * speedup.high == Approx(4));
}

TEST_CASE("pairs resolve 2% on a machine that swings by half") {
  std::vector<Turn> control, variant;
  for (int round = 0; round < 30; ++round) {
    control.push_back({round / 7 % 2 == 0 ? 100.0 : 150.0});
    variant.push_back({control.back().value * 1.02});
  }
  CHECK(paired_speedup(1 / 1.02, control, variant, 0.005).high == Approx(1.005 / 1.02));
}

TEST_CASE("a decided race waives a spread that the machine explains, and no other") {
  const auto decided = [](Speedup speedup, std::string_view keys = kFivePercent) {
    Result rival = judged({100, 100}, keys);
    rival.speedup = speedup;
    return is_race_decided(rival);
  };
  CHECK(decided({1.3, 1.1, 1.5}));
  CHECK(decided({1, 0.98, 1.02}));
  CHECK_FALSE(decided({1, 0.9, 1.1}));
  CHECK_FALSE(decided({0.95, 0.94, 0.96}, R"({"max_regression": 0.05})"));

  const auto waived = [](Evidence slowest, std::string_view keys = kFivePercent) {
    Result result = judged({100, 120}, keys, {{}, slowest});
    waive_noisy_spread(result, "the race is decided");
    return result.status;
  };
  CHECK(waived({.contention = 0.3}) == pass);
  CHECK(waived({}) == fail);
  CHECK(waived({.contention = 0.3}, R"({"max_error": 0.05, "limit": {"max": 105}})") == noisy);
}

}  // namespace
}  // namespace tbench::test
