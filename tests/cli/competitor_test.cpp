// The real witnesses, beside a real competitor. Other work on the machine only adds to what they must see.

#include "support/competitor.hpp"

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "kernels/test_kernels.hpp"
#include "support/cli.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

CliRun beside_a_competitor(std::string_view keys) {
  const Competitor competitor;
  return run_suite_text(fmt::format("cases: [{{{}, cpus: [{}]}}]", keys, competitor.cpu()));
}

void check_that_it_was_seen(const CliRun& run) {
  INFO(run.text());
  CHECK((run.code == 0 || run.code == 4));
  REQUIRE(run.result()["evidence"].size() == 3);
  for (const Json& repeat : run.result()["evidence"]) CHECK(repeat["crowding"] > 0.1);
}

TEST_CASE("a process on a kernel's CPU is seen") {
  const std::string how = GENERATE("method: quiet", "method: plain");
  CAPTURE(how);
  const CliRun run = beside_a_competitor("op: relu, shape: 1024, threads: 1, patience: 0s, max_error: off, " + how);
  check_that_it_was_seen(run);
  CHECK_THAT(run.result()["warnings"].dump(), ContainsSubstring("the CPU was shared"));
}

TEST_CASE("a process on a command's CPU is seen") {
  const std::string command =
      GENERATE("awk 'BEGIN { for (i = 0; i < 5e6; i++) sum += i }'",
               "for i in $(seq 100); do awk 'BEGIN { for (i = 0; i < 5e4; i++) s += i }'; done");
  CAPTURE(command);
  check_that_it_was_seen(beside_a_competitor(fmt::format(R"(command: "{}", max_error: off)", command)));
}

TEST_CASE("a percentile that a competitor spoils is noisy") {
  // Its turns on the CPU fall into more than one call in a hundred.
  const CliRun run = beside_a_competitor(
      fmt::format("op: relu, shape: 1, threads: 1, impl: '{}', env: {{SPIN_US: 500}}, patience: 0s, max_error: off, "
                  "limit: {{p99: 600us}}",
                  test_kernel("relu_stalls")));
  INFO(run.text());
  CHECK(run.result()["status"] == "noisy");
  CHECK(run.result()["gate"] == "limit");
}

}  // namespace
}  // namespace tbench::test
