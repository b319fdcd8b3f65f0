#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/cli.hpp"
#include "support/files.hpp"

using namespace tbench;
using namespace tbench::test;

TEST_CASE("every case of the elementwise suites is right, and has a rival") {
  const auto [name, count] = GENERATE(std::pair{"single-ops.yaml", 56}, std::pair{"fusion.yaml", 60});
  const CliRun run =
      tbench_json({"run", source_folder() / "configs" / name, "--max-error", "off", "--set", "shape=33x37", "--set",
                   "iterations=1", "--set", "warmup=0", "--set", "method=plain"});
  INFO(run.text());
  CHECK(run.code == 0);
  REQUIRE(run.json["cases"].size() == count);
  for (int rival = 0; rival < count; rival += 2) {
    CHECK(run.result(rival + 1)["check"]["status"] == "ok");
    CHECK(run.result(rival + 1)["speedup"]["ratio"] > 0);
  }
}
