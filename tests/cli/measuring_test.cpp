#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <filesystem>

#include "kernels/test_kernels.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr std::string_view kBrief = "threads: 1, time: 5ms, patience: 0s, max_error: off";

CliRun race(std::string_view variants) {
  return run_suite_text(fmt::format("cases: [{{op: relu, shape: 16, {}, {}}}]", kBrief, variants));
}

TEST_CASE("tbench machine describes the CPU and measures its peaks") {
  const CliRun run = tbench_json({"machine"});
  INFO(run.text());
  REQUIRE(run.code == 0);
  CHECK_THAT(run.out, ContainsSubstring("GFLOP/s") && ContainsSubstring("oneDNN"));
  CHECK(run.json["usable_cpus"] >= 1);
  CHECK(run.json["peaks"][0]["gflops"] > 0);
  CHECK(run.json["peaks"][0]["gbps"] > 0);
}

TEST_CASE("OpenMP's own binding does not shrink the machine") {
  const auto cpus_with = [](const CliSettings& settings) {
    return tbench_json({"plan", "--case", "{op: relu, shape: 16}"}, settings).result()["threads"];
  };
  CHECK(cpus_with({.environment = {{"OMP_PROC_BIND", "true"}}}) == cpus_with({}));
}

TEST_CASE("a result carries its evidence and its share of the roofline, whatever state the cache folder is in") {
  const ScratchFolder scratch;
  const std::string suite = fmt::format("cases: [{{op: relu, shape: 256x256, cache: cold, {}}}]", kBrief);
  CliSettings settings{.environment = {{"TBENCH_CACHE", scratch.path() / "cache"}}};
  SECTION("unwritable") { scratch.write("cache", "a file, where a folder should be"); }
  SECTION("damaged") {
    run_suite_text(suite, {}, settings);
    int notes = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch.path())) {
      if (entry.is_regular_file()) scratch.write(entry, ++notes % 2 == 0 ? "{\"pea" : R"({"peaks": 1, "clocks": 1})");
    }
    CHECK(notes >= 2);
  }
  const CliRun run = run_suite_text(suite, {}, settings);
  INFO(run.text());
  REQUIRE(run.code == 0);
  CHECK(run.result()["method"] == "quiet");
  CHECK(run.result()["roofline"] > 0);
  CHECK(run.result()["evidence"].size() == 3);
  CHECK(run.result()["evidence"][0]["clock"] > 0);
}

TEST_CASE("versus gates a variant that is many times slower") {
  const CliRun run = race(fmt::format(
      "impl: '{}', env: [{{SPIN_US: 100}}, {{SPIN_US: 5000}}, {{SPIN_US: 1}}], versus: {{env: {{SPIN_US: 100}}}}, "
      "max_regression: 40%",
      test_kernel("relu_spins")));
  INFO(run.text());
  CHECK(run.code == 1);
  CHECK(run.result(0)["speedup"]["ratio"] == 1);
  CHECK(run.result(1)["gate"] == "regression");
  CHECK(run.result(2)["speedup"]["ratio"] > 1);
  CHECK(run.result(2)["values"].size() == 3);
}

TEST_CASE("under versus a variant that crashes costs only itself") {
  const CliRun run = race(fmt::format("impl: [simd, '{}', libm], versus: {{impl: simd}}", test_kernel("crashes")));
  INFO(run.text());
  CHECK(run.result(0)["status"] == "pass");
  CHECK(run.result(1)["status"] == "error");
  CHECK(run.result(2)["speedup"]["ratio"] > 0);
}

TEST_CASE("a baseline that turns out wrong gives no speed-up, and passes no gate") {
  const CliRun run = race(
      fmt::format("impl: ['{0}', simd], versus: {{impl: '{0}'}}, max_regression: 5%", test_kernel("relu_right_once")));
  INFO(run.text());
  CHECK(run.result(0)["status"] == "wrong");
  CHECK(run.result(1)["status"] == "error");
  CHECK_FALSE(run.result(1).value("speedup", Json()).is_object());
}

}  // namespace
}  // namespace tbench::test
