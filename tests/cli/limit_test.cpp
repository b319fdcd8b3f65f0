// `limit` and `latency` through the real program. Each bound is far from anything that a machine can make of the case.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "kernels/test_kernels.hpp"
#include "support/cli.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

CliRun run_case(std::string_view keys) { return run_suite_text(fmt::format("cases: [{{{}, max_error: off}}]", keys)); }

TEST_CASE("a kernel's stalls are in its average and its tail") {
  const std::string asleep = GENERATE("0", "1");
  const CliRun run =
      run_case(fmt::format("op: relu, shape: 1, threads: 1, impl: '{}', iterations: 100, patience: 1s, "
                           "env: {{SPIN_US: 20, STALL_EVERY: 20, STALL_US: 5000, STALL_ASLEEP: {}}}",
                           test_kernel("relu_stalls"), asleep));
  INFO(run.text());
  REQUIRE(run.code == 0);
  // Spinning by the wall clock, it is never faster than planned; the true mean is 269 us.
  CHECK(run.result()["average"] > 60);
  CHECK(run.result()["latency"]["p50"] >= 20);
  CHECK(run.result()["latency"]["p99"] >= 5000);
  CHECK(run.result()["latency"]["max"] >= run.result()["latency"]["p99"]);
}

TEST_CASE("each form of limit gates its own figure") {
  const auto [limit, missed] = GENERATE(table<std::string, std::string>({
      {"{min: 1ns, max: 1h, p50: 1h, p90: 1h, p99: 1h}", ""},
      {"{max: 0.002ms}", "is over the limit of 2 us"},
      {"{min: 1h}", "is under the limit"},
      {"{p90: 2us}", "the latency's p90"},
      {"{roofline: 60%}", "the share of the roofline"},
  }));
  const CliRun run =
      run_case(fmt::format("op: relu, shape: 16, threads: 1, impl: '{}', time: 5ms, patience: 0s, limit: {}",
                           test_kernel("relu_stalls"), limit));
  INFO(run.text());
  CHECK((run.code == 0) == missed.empty());
  if (missed.empty()) return;
  CHECK(run.result()["gate"] == "limit");
  CHECK_THAT(run.result()["reason"].get<std::string>(), ContainsSubstring(missed));
}

TEST_CASE("a command runs as often as the percentile in its limit needs") {
  const CliRun run = run_case("command: 'true', limit: {p90: 1h}");
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK(run.result()["values"].size() == 3);
  CHECK(run.result()["latency"]["samples"] == 10);
  CHECK(run.result()["latency"]["p99"].is_null());
}

TEST_CASE("an image model shows its latency, and a time bounds one iteration of it") {
  const CliRun run = run_case("model: resnet18, batch: 2, threads: 1, time: 5ms, patience: 0s, limit: {max: 1ns}");
  INFO(run.text());
  CHECK(run.result()["unit"] == "images/sec");
  CHECK_THAT(run.out, ContainsSubstring("p50") && ContainsSubstring("us, is over the limit of 0.001 us"));
}

TEST_CASE("a limit that the case can have no figure for is refused before anything runs") {
  const auto [keys, cause] = GENERATE(table<std::string, std::string>({
      {"op: relu, shape: 8, limit: {max: 5GB}", "measured in us"},
      {"op: relu, shape: 8, limit: {p99: 5%}", "not a time above 0"},
      {"op: relu, shape: 8, limit: {min: 2ms, max: 1000}", "min is above max"},
      {"command: 'true', limit: {roofline: 5%}", "a command has no roofline"},
      {"command: echo 1, metric: {regex: '(.+)', unit: ms}, limit: {p99: 5ms}", "a metric has no latency"},
  }));
  const CliRun run = run_case(keys);
  INFO(run.text());
  CHECK(run.code == 2);
  CHECK_THAT(run.err, ContainsSubstring(cause));
}

}  // namespace
}  // namespace tbench::test
