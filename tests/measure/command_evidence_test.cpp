#include "measure/noise/command_evidence.hpp"

#include <catch2/catch_test_macros.hpp>

#include "results/verdict.hpp"

namespace tbench::test {
namespace {

constexpr Probe kQuietProbe{0.8, 3};

/// One that computes for all of its time, alone on a quiet core.
WatchedRun computing_for(double seconds) {
  return {.wall = seconds, .cpu = seconds, .cpu_seen = seconds, .during = std::vector(20, kQuietProbe)};
}

/// After two runs of a second.
Status status_with(const WatchedRun& last, bool by_wall_time = true) {
  const std::vector runs = {computing_for(1), computing_for(1), last};
  Result result{.params = Params::parse(R"({"max_error": 0.05})"),
                .measurement = {.values = {1, 1, last.wall},
                                .evidence = command_evidence(runs, QuietLevel(kQuietProbe.ratio), by_wall_time)}};
  judge(result);
  return result.status;
}

TEST_CASE("a command's slow run is noisy where the machine was seen to do it") {
  WatchedRun run = computing_for(1.3);
  SECTION("it waited for another process") {
    run.cpu = run.cpu_seen = 1;
    run.queued = run.others = 0.3;
  }
  SECTION("its short-lived children may have") {
    run.cpu = 1;
    run.cpu_seen = 0.1;
    run.others = 0.3;
  }
  SECTION("the hypervisor took its CPU") { run.stolen = 0.3; }
  SECTION("its core was shared") { run.during.assign(20, {1.2, 3}); }
  SECTION("its clock fell") { run.during.assign(20, {0.8, 2.3}); }
  CHECK(status_with(run) == Status::noisy);
}

TEST_CASE("a command's slow run fails where it was not") {
  WatchedRun run = computing_for(1.3);
  SECTION("on a quiet machine") {}
  SECTION("its own threads waited for one another") { run.queued = 1; }
  SECTION("another process ran on another CPU") { run.others = 1.3; }
  SECTION("it slept on a shared core") {
    run.cpu = run.cpu_seen = 0.002;
    run.during.assign(20, {1.2, 2.3});
  }
  CHECK(status_with(run) == Status::fail);
}

TEST_CASE("a figure that a command only prints has no excuse in the machine") {
  const WatchedRun run{.wall = 1.3, .cpu = 0.002, .queued = 1, .others = 1, .around = {{1.5, 2}}};
  CHECK(status_with(run) == Status::noisy);
  CHECK(status_with(run, false) == Status::fail);
}

}  // namespace
}  // namespace tbench::test
