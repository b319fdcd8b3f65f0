// `deviation` and `max_deviation` through the real program.

#include <fmt/format.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <cmath>

#include "base/npy.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

CliRun run_race(std::string_view keys, std::vector<std::string> flags = {}) {
  return run_suite_text(
      fmt::format("cases: [{{{}, threads: 1, iterations: 1, repeats: 2, method: plain, max_error: off}}]", keys),
      std::move(flags));
}

TEST_CASE("deviation is the distance between the saved outputs") {
  const ScratchFolder folder;
  const CliRun run = run_race("expr: tanh(x) * y, shape: 100x100, dtype: [f32, bf16], versus: {dtype: f32}",
                              {"--save-tensors", folder.path()});
  INFO(run.text());
  REQUIRE(run.code == 0);
  const MappedNpy exact(folder.path() / "0/out0.npy");
  const MappedNpy rounded(folder.path() / "1/out0.npy");
  double difference = 0;
  double length = 0;
  for (int index = 0; index < 10000; ++index) {
    difference += std::pow(rounded.array().at(index) - exact.array().at(index), 2);
    length += std::pow(exact.array().at(index), 2);
  }
  CHECK(run.result(0)["deviation"] == 0);
  CHECK(run.result(1)["deviation"] > 1e-3);
  CHECK(run.result(1)["deviation"].get<double>() == Catch::Approx(std::sqrt(difference / length)));
  CHECK(run.result(1)["check"]["against"] == "float64");
  CHECK_THAT(run.out, ContainsSubstring("deviation"));
}

TEST_CASE("max_deviation fails what is further off, and its line repeats the race") {
  const auto race = [](std::string_view most) {
    return run_race(
        fmt::format("expr: [x * 1, x * 1.02], shape: 64, versus: {{expr: x * 1}}, max_deviation: {}", most));
  };
  CHECK(race("3%").code == 0);
  const CliRun run = race("1%");
  INFO(run.text());
  CHECK(run.code == 1);
  CHECK(run.result(0)["status"] == "pass");
  CHECK(run.result(1)["gate"] == "deviation");
  CHECK_THAT(run.result(1)["reason"].get<std::string>(), ContainsSubstring("by 2%, and `max_deviation` allows 1%"));
  CHECK(tbench_cli({"run", "--case", run.result(1)["reproduce"]}).code == 1);
}

TEST_CASE("outputs that overflow miss any max_deviation") {
  const CliRun run = run_race("expr: x * 1e6, shape: 64, dtype: [f32, f16], versus: {dtype: f32}, max_deviation: 10%");
  INFO(run.text());
  CHECK(run.result(1)["gate"] == "deviation");
}

TEST_CASE("there is no deviation between other inputs or other shapes") {
  const std::string keys = GENERATE("op: relu, shape: [64x1, 128x1], versus: {shape: 64x1}",
                                    "op: matmul, m: 128, n: 128, k: [64, 128], versus: {k: 64}",
                                    "op: relu, shape: 64, seed: [0, 1], versus: {seed: 0}");
  const CliRun run = run_race(keys);
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK(run.result(1)["deviation"].is_null());
  CHECK(run_race(keys + ", max_deviation: 1%").result(1)["status"] == "error");
}

TEST_CASE("max_deviation does not pass a variant that lacks one of the control's outputs") {
  constexpr std::string_view kBoth = "{inputs: {x: 8}, nodes: [{op: neg, in: x}, {op: abs, in: x}]}";
  const CliRun run = run_race(fmt::format(
      "graph: [{0}, {{inputs: {{x: 8}}, nodes: [{{op: neg}}]}}], versus: {{graph: {0}}}, max_deviation: 1%", kBoth));
  CHECK(run.result(1)["status"] == "error");
  CHECK_THAT(run.out, ContainsSubstring("only 1 of the control's 2 outputs"));
}

TEST_CASE("max_deviation needs versus") {
  const CliRun run = run_race("op: relu, shape: 64, max_deviation: 1%");
  CHECK(run.code == 2);
  CHECK_THAT(run.err, ContainsSubstring("needs `versus`"));
}

}  // namespace
}  // namespace tbench::test
