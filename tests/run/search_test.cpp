#include "run/git/search.hpp"

#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "stats/paired.hpp"

namespace tbench::test {
namespace {

using CommitTimes = std::function<std::optional<double>(size_t)>;

Speedup within_a_percent(double ratio) { return {ratio, ratio / 1.01, ratio * 1.01}; }

/// Over 30 commits. The race numbered `misleading` reads 10% too slow.
SlowCommit search_times(const CommitTimes& time, int misleading = -1) {
  int races = 0;
  const auto race = [&](size_t before, size_t after, double) -> std::optional<Speedup> {
    if (!time(before) || !time(after)) return std::nullopt;
    return within_a_percent(*time(before) / *time(after) / (races++ == misleading ? 1.1 : 1));
  };
  return find_slow_commit(29, within_a_percent(*time(0) / *time(29)), 0.05, race);
}

TEST_CASE("the search finds a step wherever it is, around a commit that cannot be tested") {
  for (size_t step = 1; step < 30; ++step) {
    const SlowCommit found =
        search_times([&](size_t n) { return n == 14 ? std::nullopt : std::optional(n < step ? 1 : 1.08); });
    CAPTURE(step);
    CHECK(found.kind == (step == 14 || step == 15 ? Slowdown::untestable : Slowdown::step));
    CHECK(found.bracket.bad == (step == 14 ? 15 : step));
  }
}

TEST_CASE("the search finds the first of two steps") {
  CHECK(search_times([](size_t n) { return n < 5 ? 1 : n < 20 ? 1.07 : 2; }).bracket.bad == 5);
}

TEST_CASE("the search tells a creep, and where it passes the threshold") {
  const SlowCommit found = search_times([](size_t n) { return 1 + 0.003 * n; });
  CHECK((found.kind == Slowdown::creep && found.bracket.bad == 17));
}

TEST_CASE("a race that misleads the search blames no commit wrongly") {
  const SlowCommit found = search_times([](size_t n) { return n < 22 ? 1 : 1.08; }, 0);
  CHECK((found.kind == Slowdown::step && found.bracket.bad == 22));
  CHECK(find_slow_commit(29, within_a_percent(0.9), 0.05, [](auto...) { return within_a_percent(1); }).kind ==
        Slowdown::unconfirmed);
}

TEST_CASE("races that agree narrow the interval, and races that differ widen it") {
  const std::vector<Speedup> alike(4, within_a_percent(0.9));
  CHECK(std::abs(pooled_speedup(alike).high / 0.9 - std::sqrt(1.01)) < 1e-6);
  const Speedup apart = pooled_speedup(std::vector{within_a_percent(0.9), within_a_percent(1)});
  CHECK((apart.low < 0.9 && apart.high > 1));
}

}  // namespace
}  // namespace tbench::test
