#include <fmt/ranges.h>

#include <algorithm>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <cmath>
#include <numeric>

#include "scripted.hpp"

namespace tbench::test {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

std::string joined(const std::vector<std::string>& warnings) { return fmt::format("{}", fmt::join(warnings, "\n")); }

void require_values(const Measurement& measurement, double microseconds) {
  REQUIRE(measurement.values.size() == 3);
  for (const double value : measurement.values) REQUIRE(value == Approx(microseconds));
}

TEST_CASE("a quiet machine costs little beyond the measured time") {
  ScriptedCase one;
  const double seconds = GENERATE(5e-9, 1e-6, 100e-6, 3e-3);
  one.seconds = always(seconds);
  const Timing timing = one.measure({.method = GENERATE(Method::quiet, Method::plain)});
  require_values(timing.measurement, seconds * 1e6);
  CHECK(timing.measurement.set_aside == 0);
  CHECK(timing.measurement.iterations * seconds == Approx(0.101).margin(0.0021));
  CHECK(timing.warnings.empty());
  CHECK(one.time < 0.33);
}

TEST_CASE("iterations and warmup are exact counts") {
  ScriptedCase one;
  const int64_t warmup = GENERATE(0, 7, 500);
  const int64_t iterations = GENERATE(1, 1234);
  const TimingOptions options{
      .iterations = iterations, .warmup = warmup, .method = GENERATE(Method::quiet, Method::plain)};
  CHECK(one.measure(options).measurement.iterations == iterations);
  CHECK(one.repeat_starts == std::vector{warmup, warmup + iterations, warmup + 2 * iterations});
  CHECK(one.iterations == warmup + 3 * iterations);
}

TEST_CASE("the automatic warm-up of a long iteration is one iteration") {
  ScriptedCase one;
  one.seconds = always(2);
  one.measure();
  CHECK(one.iterations == 4);
}

TEST_CASE("on a quiet machine both methods give the mean of everything") {
  ScriptedCase one;
  one.seconds = [&](double) { return 0.002 + static_cast<double>(one.iterations - 1) * 1e-6; };
  const Method method = GENERATE(Method::quiet, Method::plain);
  const Measurement measurement =
      one.measure({.repeats = 1, .iterations = 11, .warmup = 0, .method = method}).measurement;
  CHECK(measurement.values.at(0) == Approx(2005));
  CHECK(measurement.plain_average == Approx(2005));
  CHECK(measurement.tenth_percentile.value_or(0) == Approx(method == Method::quiet ? 2001 : 0));
}

TEST_CASE("a disturbance is set aside, measured again, and shown") {
  ScriptedCase one;
  SECTION("a shared core") { one.contention = between(0.1, 0.4, 0.8, 0); }
  SECTION("a shared CPU") { one.lost = between(0.1, 0.4, 0.3, 0); }
  const Result result = one.judged();
  require_values(result.measurement, 100);
  CHECK(result.status == Status::pass);
  CHECK(*result.measurement.set_aside == Approx(0.5).margin(0.02));
  CHECK(*result.measurement.plain_average == Approx(117).margin(2));
  CHECK(std::ranges::count(result.measurement.samples.kept, false) == Approx(42).margin(3));
}

TEST_CASE("under plain the same disturbance counts, and makes the case noisy") {
  ScriptedCase one;
  SECTION("a shared core") { one.contention = between(0.1, 0.4, 0.8, 0); }
  SECTION("a shared CPU") { one.lost = between(0.1, 0.4, 0.3, 0); }
  const Result result = one.judged({.method = Method::plain, .lockstep = GENERATE(false, true)});
  CHECK(result.maximum > 135);
  CHECK(result.status == Status::noisy);
}

TEST_CASE("multiply-adds that are held back are set aside, for a kernel that is dense with them") {
  ScriptedCase one;
  one.held_back = between(0.1, 0.4, 0.4, 0);
  SECTION("dense") {
    one.operations = 50 * ScriptedCase::kFullClock * 1e9 * one.seconds(0);
    const Result result = one.judged();
    require_values(result.measurement, 100);
    CHECK(result.measurement.set_aside > 0.4);
  }
  SECTION("no other is probed for that") { CHECK(one.judged().status == Status::fail); }
}

TEST_CASE("a lone thread leaves a core that stays shared") {
  ScriptedCase one;
  one.contention = always(0.8);
  one.has_spare_cpu = true;
  require_values(one.measure().measurement, 100);
  CHECK(one.time < 0.4);
}

TEST_CASE("a case with much memory stays longer on a shared core before it leaves its caches") {
  const auto seconds_before_moving = [](double memory_share) {
    ScriptedCase one;
    one.seconds = always(0.001);
    one.memory_share = memory_share;
    one.has_spare_cpu = true;
    double left_at = 0;
    one.contention = [&](double now) {
      left_at = now;
      return 0.8;
    };
    one.measure({.warmup = 0});
    return left_at;
  };
  CHECK(seconds_before_moving(0) == Approx(0.005).margin(0.002));
  CHECK(seconds_before_moving(0.9) == Approx(0.021).margin(0.003));
}

TEST_CASE("when patience runs out the case is noisy, and says why") {
  ScriptedCase one;
  std::string cause;
  SECTION("a shared core") {
    one.contention = between(0.03, 1e9, 0.8, 0);
    cause = "the core was shared";
  }
  SECTION("a shared CPU") {
    one.lost = between(0.03, 1e9, 0.5, 0);
    cause = "the CPU was shared";
  }
  const Result result = one.judged({.patience = 2});
  CHECK(result.status == Status::noisy);
  CHECK_THAT(*result.reason, ContainsSubstring(cause));
  CHECK_THAT(joined(result.warnings), ContainsSubstring("did not get quiet in 2 s"));
  CHECK(one.time == Approx(2.32).margin(0.05));
}

TEST_CASE("when patience runs out after some quiet slices, the repeats share those out") {
  ScriptedCase one;
  one.contention = between(0.15, 1e9, 0.8, 0);
  const Result result = one.judged({.patience = 2});
  require_values(result.measurement, 100);
  CHECK(result.status == Status::pass);
  CHECK(result.measurement.set_aside > 0.9);
}

TEST_CASE("on a core that is seldom quiet, the first repeat leaves patience to the others") {
  ScriptedCase one;
  one.contention = [](double now) { return std::fmod(now, 0.2) < 0.01 ? 0 : 0.8; };
  const Result result = one.judged({.patience = 3});
  require_values(result.measurement, 100);
  CHECK(result.warnings.empty());
  CHECK(one.time < 3.35);
}

TEST_CASE("a CPU that is shared all the time never fails, and the result says so") {
  ScriptedCase one;
  one.seconds = always(GENERATE(100e-6, 0.05));
  one.lost = [](double now) { return 0.5 + 0.1 * std::sin(now * 7); };
  const Result result = one.judged({.patience = GENERATE(0.0, 1.0)});
  CHECK(result.status != Status::fail);
  CHECK_THAT(joined(result.warnings), ContainsSubstring("the CPU was shared"));
}

TEST_CASE("a machine with no quiet state soon stops costing its full patience") {
  ScriptedCase one;
  one.contention = always(0.8);
  std::vector<long> waits;
  for (int i = 0; i < 6; ++i) {
    const double start = one.time;
    one.measure({.patience = 16});
    waits.push_back(std::lround(one.time - start));
  }
  CHECK(waits == std::vector<long>{16, 16, 8, 4, 2, 1});

  one.contention = always(0);
  one.measure();
  CHECK(patience_left_by(one.history, 16) == 16);
}

TEST_CASE("a kernel that really drifts fails") {
  ScriptedCase one;
  one.seconds = [](double now) { return 100e-6 * (1 + now / 2); };
  SECTION("on a quiet machine") {}
  SECTION("between bursts") {
    one.contention = [](double now) { return std::fmod(now, 0.05) < 0.02 ? 0.8 : 0; };
  }
  SECTION("while the clock sags a little") {
    one.clock = [](double now) { return 3 - now / 20; };
  }
  SECTION("though it spends a hundredth of its time on memory that moves") {
    one.memory_share = 0.01;
    one.memory_pace = [](double now) { return 1 + now * 2; };
  }
  const Result result = one.judged();
  CHECK(result.status == Status::fail);
  CHECK_THAT(*result.reason, ContainsSubstring("each repeat was slower"));
}

TEST_CASE("what is kept does not depend on the kernel's times") {
  const auto kept_with = [](double spread) {
    ScriptedCase one;
    one.seconds = [&](double) { return 0.003 * (1 + spread * (one.iterations % 7)); };
    one.contention = [&](double) { return one.iterations % 10 == 3 ? 0.8 : 0; };
    return one.measure({.iterations = 20, .warmup = 0}).measurement.samples.kept;
  };
  CHECK(kept_with(0) == kept_with(0.3));
  CHECK(std::ranges::count(kept_with(0), true) == 60);
  CHECK(std::ranges::count(kept_with(0), false) > 10);
}

TEST_CASE("a case waits a little for the clock that it usually has") {
  ScriptedCase one;
  one.measure({.case_key = "a"});
  one.time = 0;
  SECTION("which comes back") {
    one.clock = between(0, 0.4, 2.8, 3);
    require_values(one.measure({.case_key = "a"}).measurement, 100);
  }
  SECTION("which does not") {
    one.clock = always(2.5);
    require_values(one.measure({.case_key = "a"}).measurement, 120);
    CHECK(one.time < 2);
  }
  SECTION("and not for that of another case") {
    one.clock = always(2.5);
    one.measure({.case_key = "b"});
    CHECK(one.time < 0.33);
  }
}

TEST_CASE("a case that ran wholly below its usual clock passes, and says so until that clock is the usual one") {
  ScriptedCase one;
  for (int run = 0; run < 5; ++run) CHECK(one.judged({.case_key = "a"}).warnings.empty());
  one.clock = always(2.95);
  CHECK(one.judged({.case_key = "a"}).warnings.empty());

  one.clock = always(2.7);
  CHECK(one.judged({.case_key = "b"}).warnings.empty());
  const Result result = one.judged({.case_key = "a"});
  CHECK(result.status == Status::pass);
  REQUIRE(result.warnings.size() == 1);
  CHECK_THAT(result.warnings[0], ContainsSubstring("clock was 10% lower"));

  for (int run = 0; run < 2; ++run) CHECK(one.judged({.case_key = "a"}).warnings.size() == 1);
  CHECK(one.judged({.case_key = "a"}).warnings.empty());
}

TEST_CASE("repeats are taken again until they ran at one clock") {
  ScriptedCase one;
  one.clock = between(0.15, 1e9, 2.7, 3);
  SECTION("and a fall is told") {
    const Result result = one.judged();
    CHECK(result.status == Status::pass);
    require_values(result.measurement, 100 / 0.9);
    CHECK_THAT(result.warnings.at(0), ContainsSubstring("clock was 10% lower"));
  }
  SECTION("but not without patience") {
    const Result result = one.judged({.patience = 0});
    CHECK(result.status == Status::noisy);
    CHECK_THAT(*result.reason, ContainsSubstring("from 3.00 to 2.70 GHz"));
  }
  SECTION("a clock that keeps falling is noisy") {
    one.clock = [](double now) { return 3 * std::exp(-now / 5); };
    CHECK(one.judged().status == Status::noisy);
  }
  SECTION("a kernel that drifts still fails") {
    one.seconds = [](double now) { return 100e-6 * (1 + now / 4); };
    CHECK(one.judged().status == Status::fail);
  }
}

TEST_CASE("a memory-bound kernel is judged by a witness of its own") {
  ScriptedCase one;
  one.seconds = always(0.002);
  one.memory_share = 0.9;
  SECTION("repeats are taken again once the memory has settled") {
    one.memory_pace = between(0, 0.25, 1, 1.2);
    const Result result = one.judged();
    CHECK(result.status == Status::pass);
    require_values(result.measurement, 2360);
    CHECK(*result.measurement.set_aside > 0.2);
  }
  SECTION("on memory that never settles, repeats that follow it pass with their real times") {
    one.memory_pace = [](double now) { return std::exp(now / 3); };
    const Result result = one.judged();
    CHECK(result.status == Status::pass);
    CHECK(result.max_error > 0.1);
    CHECK_THAT(joined(result.warnings), ContainsSubstring("corrected for memory speed"));
    CHECK(one.time < 5);
  }
  SECTION("and those that outrun it by more than any kernel does are noisy") {
    one.memory_pace = [](double now) { return std::exp(now / 3); };
    one.seconds = [](double now) { return 0.002 * std::exp(now / 3); };
    const Result result = one.judged();
    CHECK(result.status == Status::noisy);
    CHECK_THAT(*result.reason, ContainsSubstring("memory speed varied"));
  }
  SECTION("a drift on steady memory fails") {
    one.seconds = [](double now) { return 0.002 * (1 + now / 4); };
    CHECK(one.judged().status == Status::fail);
  }
}

TEST_CASE("a long iteration is stitched from the quiet runs of its segments") {
  ScriptedCase one;
  one.seconds = always(0.5);
  one.parts = 100;
  one.lost = [](double now) { return std::fmod(now, 0.37) < 0.1 ? 0.5 : 0; };
  const Measurement measurement = one.measure().measurement;
  for (const double value : measurement.values) CHECK(value == Approx(5e5).epsilon(0.05));
  CHECK(*measurement.plain_average > 5.6e5);
  CHECK(measurement.iterations == 1);
}

TEST_CASE("a long iteration does not start on a shared core") {
  ScriptedCase one;
  one.seconds = always(0.2);
  one.contention = between(0.1, 3, 0.8, 0);
  require_values(one.measure({.warmup = 1}).measurement, 2e5);
  CHECK(one.iterations <= 5);
}

TEST_CASE("what may have hit a long iteration unseen excuses it only on a restless machine") {
  ScriptedCase one;
  one.seconds = [&](double) { return one.iterations == 3 ? 0.216 : 0.2; };
  SECTION("calm") { CHECK(one.judged({.warmup = 1}).status == Status::fail); }
  SECTION("restless") {
    one.contention = [&](double) { return one.iterations == 4 && one.probes % 2 == 0 ? 0.9 : 0; };
    const Result result = one.judged({.warmup = 1, .patience = 0.5});
    CHECK(result.measurement.evidence.at(1).unseen > 0.05);
    CHECK(result.status == Status::noisy);
  }
}

TEST_CASE("untimed work that dwarfs an iteration does not stretch a case without end") {
  ScriptedCase one;
  one.seconds = always(1e-7);
  one.untimed = 1e-4;
  require_values(one.measure({.cold = true, .lockstep = GENERATE(false, true)}).measurement, 0.1);
  CHECK(one.time < 3.3);
}

TEST_CASE("a Runnable that reports no time ends, as an error") {
  ScriptedCase one;
  one.seconds = always(0);
  CHECK(one.judged({.lockstep = GENERATE(false, true)}).status == Status::error);
}

TEST_CASE("ranks in lockstep make the same calls whatever their own machines do") {
  ScriptedCase first, second;
  second.untimed = 0.01;
  second.time = 1234;
  second.history = {};
  second.operations = 1e12;
  const Measurement measurement = first.measure({.lockstep = true}).measurement;
  second.measure({.lockstep = true});
  CHECK(first.batches == second.batches);
  CHECK(measurement.method == "plain");
}

TEST_CASE("a GPU that throttles is neither set aside nor excused") {
  ScriptedCase one;
  one.on_host = false;
  one.clock = between(0.3, 1e9, 2, 3);
  const Result result = one.judged();
  CHECK(result.status == Status::fail);
  CHECK(result.measurement.set_aside == 0);
  CHECK(result.measurement.evidence.empty());
}

TEST_CASE("consecutive rounds make up the repeats") {
  ScriptedCase one;
  Session session(one, {}, one, one.history);
  for (int round = 0; round < 15; ++round) {
    const double microseconds = 100 + 10 * (round / 5);  // NOLINT(bugprone-integer-division)
    one.seconds = always(microseconds * 1e-6);
    CHECK(session.take_round(15).value == Approx(microseconds));
  }
  std::vector<size_t> all(15);
  std::iota(all.begin(), all.end(), 0);
  const Measurement measurement = session.end_rounds(all).measurement;
  CHECK_THAT(measurement.values, Catch::Matchers::Approx(std::vector<double>{100, 110, 120}));
  CHECK(measurement.iterations == Approx(1000).epsilon(0.1));
  CHECK(one.repeat_starts.size() == 3);
}

TEST_CASE("the quiet level is learnt, and corrected both ways") {
  ScriptedCase one;
  SECTION("from nothing") { one.history = {}; }
  SECTION("from that of a busy hour") { one.history.quiet_level = 1.3; }
  SECTION("from one that this machine never meets") {
    one.history.quiet_level = 0.5;
    for (int i = 0; i < 30; ++i) one.measure({.time = 0.001, .patience = 0.01});
  }
  one.contention = between(one.time + 0.1, one.time + 0.4, 0.4, 0);
  require_values(one.measure().measurement, 100);
  CHECK(one.history.quiet_level == Approx(ScriptedCase::kQuietRatio));
}

TEST_CASE("a machine's first case waits for its threads to get a core each") {
  ScriptedCase one;
  one.history = {};
  one.own_contention = between(0, 3, 1, 0);
  require_values(one.measure().measurement, 100);
  CHECK(one.history.quiet_level == Approx(ScriptedCase::kQuietRatio));
}

TEST_CASE("a machine's first case looks for a quiet core, briefly where there is one") {
  ScriptedCase one;
  one.history = {};
  SECTION("on a calm machine") {
    one.measure();
    CHECK(one.time < 0.35);
  }
  SECTION("on one that is quiet for a moment, and then not for seconds") {
    one.contention = [](double now) { return now < 0.4 || (now > 0.41 && now < 3) ? 0.5 : 0; };
    require_values(one.measure().measurement, 100);
  }
  SECTION("ever more briefly where probes never agree") {
    one.contention = always(0.5);
    for (int i = 0; i < 40; ++i) one.measure({.time = 0.001});
    CHECK(one.time < 3);
  }
}

TEST_CASE("a steady ratio is no level once a whole run has lain below it") {
  QuietLevel level(std::nullopt);
  for (int i = 0; i < 8 * QuietLevel::kRunLength; ++i) level.observe(1.2);
  CHECK(level.is_confirmed());
  for (int i = 0; i < QuietLevel::kRunLength; ++i) level.observe(i % 3 == 0 ? 1.2 : 0.8);
  CHECK(!level.sharp());
  CHECK(level.contention({1.2}) == Approx(0.5));
  for (int i = 0; i < QuietLevel::kRunLength; ++i) level.observe(0.8);
  CHECK(level.sharp() == 0.8);
  CHECK(!level.is_confirmed());
}

TEST_CASE("threads that always share cores are told so at first, and then judged by a level of their own") {
  ScriptedCase one;
  one.history = {};
  one.own_contention = always(1);
  const TimingOptions brief{.time = 0.01, .patience = 0.01};
  CHECK_THAT(one.measure(brief).warnings.at(0), ContainsSubstring("did not get quiet"));
  for (int i = 0; i < 30; ++i) one.measure(brief);
  for (int i = 0; i < 3; ++i) CHECK(one.measure(brief).warnings.empty());
}

TEST_CASE("repeats that a false level let through are taken again") {
  ScriptedCase one;
  one.history.quiet_level = 1.6;
  one.contention = between(0, 0.25, 0.8, 0);
  require_values(one.measure().measurement, 100);
}

TEST_CASE("single low probes do not lower the quiet level") {
  QuietLevel level(std::nullopt);
  for (int i = 0; i < 64; ++i) level.observe(i % 8 == 0 ? 0.4 : 0.8);
  CHECK(level.sharp() == 0.8);
  CHECK(level.contention({0.82}) == 0);
  CHECK(level.contention({1.2}) == Approx(0.5));
}

}  // namespace
}  // namespace tbench::test
