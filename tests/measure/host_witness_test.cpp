#include "measure/noise/host_witness.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "measure/scripted.hpp"

namespace tbench::test {
namespace {

TEST_CASE("a thread probes alone only on a core that no other thread of its team is given") {
  const int cpu = plan_team(Params::parse(R"({"threads": 1})")).cpus.front();
  ScriptedCase runnable;
  for (const auto& [threads, probes] : {std::pair{1, 16}, std::pair{3, 0}}) {
    HostWitness witness({.threads = threads, .cpus = {cpu}}, runnable, false);
    for (int turn = 0; turn < 4; ++turn) {
      CHECK(std::ranges::count_if(witness.probe_alone(16), [](double ratio) { return ratio > 0; }) == probes);
      witness.move();
    }
  }
}

}  // namespace
}  // namespace tbench::test
