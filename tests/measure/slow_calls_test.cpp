// A kernel's own slow calls: in the average, in the latencies, and in a profile.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <cmath>
#include <random>

#include "scripted.hpp"

namespace tbench::test {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

std::function<double(int64_t)> every(int64_t period, double seconds) {
  return [=](int64_t iteration) { return iteration % period == period - 1 ? seconds : 0; };
}

TEST_CASE("the average holds a kernel's own slow calls, and none of what the machine did") {
  ScriptedCase one;
  std::mt19937 random(GENERATE(1, 2, 3));
  double truth = 0;
  SECTION("every 100th call takes 5 ms more") {
    one.stall = every(100, 0.005);
    truth = 150;
  }
  SECTION("every 5th call takes half as much more") {
    one.stall = every(5, 50e-6);
    truth = 110;
  }
  SECTION("a random 1% take 20 times as long") {
    one.stall = [&](int64_t) { return random() % 100 == 0 ? 0.0019 : 0; };
    truth = 119;
  }
  const Script bursts = [](double now) { return std::fmod(now, 0.0731) < 0.03 ? 0.5 : 0; };
  const int disturbance = GENERATE(0, 1, 2);
  if (disturbance == 1) one.contention = bursts;
  if (disturbance == 2) one.lost = bursts;
  CAPTURE(truth, disturbance);
  const Result result = one.judged();
  CHECK(*result.average == Approx(truth).epsilon(0.03));
  CHECK(result.status == Status::pass);
}

TEST_CASE("a machine that is seldom quiet still tells how often a long stall comes") {
  ScriptedCase one;
  one.stall = every(100, 0.005);
  const double period = GENERATE(range(0.101, 0.4, 0.0137));
  one.contention = [=](double now) { return now < 0.05 || std::fmod(now, period) < 0.01 ? 0 : 0.4; };
  CAPTURE(period);
  const Result result = one.judged();
  CHECK(*result.average == Approx(150).epsilon(0.02));
  CHECK(result.status == Status::pass);
}

TEST_CASE("a repeat that soon had its quiet time, and so met few stalls, does not fail a case") {
  ScriptedCase one;
  one.stall = every(100, 0.005);
  const double busy_from = GENERATE(range(0.04, 0.12, 0.007));
  one.contention = [=](double now) { return now < busy_from || std::fmod(now + 0.5, 3.1) < 0.02 ? 0 : 0.4; };
  CAPTURE(busy_from);
  CHECK(one.judged().status != Status::fail);
}

TEST_CASE("stalls that grow show in the repeats on a busy machine too") {
  ScriptedCase one;
  one.stall = [&](int64_t iteration) { return iteration % 100 == 99 ? 0.005 * (1 + 0.1 * one.time) : 0; };
  one.contention = [](double now) { return std::fmod(now, 0.211) < 0.02 ? 0 : 0.4; };
  const Result result = one.judged();
  CHECK(result.measurement.values.back() > 1.05 * result.measurement.values.front());
  CHECK(result.status != Status::pass);
}

TEST_CASE("slow calls that a shared core makes look like stalls count only once") {
  ScriptedCase one;
  one.stall = [](int64_t iteration) { return iteration % 200 == 199 ? 0.0017 : iteration % 20 == 9 ? 0.0008 : 0; };
  one.contention = [](double now) { return std::fmod(now, 0.0731) < 0.03 ? 0 : 0.8; };
  CHECK(*one.judged().average == Approx(148.5).epsilon(0.03));
}

TEST_CASE("slow calls that were too few to tell their mean make a case noisy, and never fail it") {
  ScriptedCase one;
  one.stall = every(2000, 0.02);
  const Result result = one.judged({.patience = 0});
  CHECK(result.status == Status::noisy);
  CHECK_THAT(*result.reason, ContainsSubstring("chance alone") && ContainsSubstring("raise `time`"));
}

TEST_CASE("latencies are of single iterations, with nothing set aside") {
  ScriptedCase one;
  one.stall = every(50, 0.001);
  SECTION("on a quiet machine") {
    const Latency latency = *one.measure().measurement.latency;
    CHECK(*latency.p50 == Approx(100));
    CHECK(*latency.p90 == Approx(100));
    CHECK(*latency.p99 == Approx(1100));
    CHECK(latency.max == Approx(1100));
  }
  SECTION("on one that takes the CPU for a while") {
    one.lost = between(0.1, 0.4, 0.5, 0);
    CHECK(*one.measure().measurement.latency->p90 == Approx(200));
  }
}

TEST_CASE("a percentile needs its samples, and a limit on it takes them") {
  ScriptedCase one;
  SECTION("a long iteration") {
    one.seconds = always(0.02);
    const Latency few = *one.measure().measurement.latency;
    CHECK(few.p90);
    CHECK_FALSE(few.p99);
    const Measurement limited = one.measure({.patience = 0, .latency_samples = 100}).measurement;
    CHECK(limited.latency->samples == 100);
    CHECK(*limited.latency->p99 == Approx(20000));
    CHECK(limited.iterations <= 6);
  }
  SECTION("a short one") {
    one.seconds = always(2e-6);
    CHECK_FALSE(one.measure().measurement.latency);
    CHECK(*one.measure({.latency_samples = 100}).measurement.latency->p99 == Approx(2));
  }
  SECTION("one that is too short for the clock") {
    one.seconds = always(1e-7);
    const Result result = one.judged({.latency_samples = 100}, R"({"limit": {"p99": 5}})");
    CHECK(result.status == Status::error);
    CHECK_THAT(*result.reason, ContainsSubstring("too short to time singly"));
  }
}

TEST_CASE("a missed percentile fails where the kernel did it, and is noisy where the machine can have") {
  ScriptedCase one;
  Status status = Status::noisy;
  SECTION("neither") { status = Status::pass; }
  SECTION("the kernel") {
    one.stall = every(50, 0.001);
    status = Status::fail;
  }
  SECTION("the kernel, by more than a shared core explains") {
    one.stall = every(50, 0.001);
    one.contention = between(0.1, 0.2, 0.8, 0);
    status = Status::fail;
  }
  SECTION("a shared core") { one.contention = between(0.1, 0.2, 0.8, 0); }
  SECTION("a shared CPU") { one.lost = between(0.1, 0.2, 0.9, 0); }
  SECTION("a lower clock") { one.clock = between(0.1, 0.2, 2.2, 3); }
  CHECK(one.judged({.latency_samples = 100}, R"({"limit": {"p99": 120}})").status == status);
}

TEST_CASE("equal kernels read alike in a profile, whatever the machine did to some of their runs") {
  ScriptedCase one;
  one.seconds = always(0.009);
  one.parts = 3;
  one.lost = [](double now) { return std::fmod(now, 0.5) < 0.4 && std::fmod(now, 0.012) > 0.006 ? 0.5 : 0; };
  const std::vector<double> times = Session(one, {}, one, one.history).take_profile();
  CHECK_THAT(times, Catch::Matchers::Approx(std::vector<double>(3, 3000)).epsilon(0.01));
}

}  // namespace
}  // namespace tbench::test
