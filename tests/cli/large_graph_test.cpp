#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/cli.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

CliRun run_one_step(const std::string& keys) {
  return run_suite_text(
      fmt::format("cases: [{{{}, threads: 1, repeats: 1, iterations: 1, warmup: 0, method: plain}}]", keys));
}

/// `first`, and then `rest` so many times.
std::string chain_of(std::string_view first, std::string_view rest, int times, std::string_view shape = "4x8") {
  std::string nodes(first);
  for (int time = 0; time < times; ++time) nodes.append(", ").append(rest);
  return fmt::format("graph: {{inputs: {{x: {}}}, nodes: [{}]}}", shape, nodes);
}

constexpr std::string_view kSmallLinear = "{op: linear, features: 8}";

TEST_CASE("equal nodes share their kernels") {
  const auto memory_with = [](int layers) {
    const CliRun run =
        run_one_step(chain_of(kSmallLinear, "{op: layernorm}, {op: linear, features: 8}", layers) + ", pass: train");
    INFO(run.text());
    REQUIRE(run.code == 0);
    return run.result()["peak_memory"].get<int64_t>();
  };
  const int64_t growth = memory_with(100) - memory_with(2);
#ifdef __SANITIZE_ADDRESS__
  SKIP("freed memory stays in quarantine");
#endif
  CHECK(growth < 30'000'000);
}

TEST_CASE("nodes that differ only in a setting do not share a kernel") {
  const std::string nodes = GENERATE(
      "{op: linear, features: 8}, {op: tanh}, {op: linear, features: 8}, {op: sigmoid}, {op: linear, features: 8}",
      "{op: softmax, axis: 2}, {op: softmax, axis: 3}, {op: exp}, {op: tanh}",
      "{op: layernorm, epsilon: 1}, {op: layernorm}, {op: rmsnorm}",
      "{op: maxpool2d, kernel: 3, stride: 1, padding: 1}, {op: avgpool2d, kernel: 3, stride: 1, padding: 1},"
      "{op: avgpool2d, kernel: 5, stride: 1, padding: 2}",
      "{op: conv2d, filters: 8, kernel: 3, padding: 1}, {op: conv2d, filters: 8, kernel: 3, padding: 2, dilation: 2}");
  const CliRun run = run_one_step(chain_of(nodes, "", 0, "2x8x8x8") + ", impl: onednn");
  INFO(run.text());
  CHECK(run.result()["status"] == "pass");
}

TEST_CASE("a graph past the limit of nodes is refused") {
  const CliRun run = run_one_step(chain_of("{op: relu}", "{op: relu}", 4096));
  CHECK(run.code == 2);
  CHECK_THAT(run.err, ContainsSubstring("4097 nodes are past the limit of 4096"));
}

TEST_CASE("a product or a convolution takes any number of activations") {
  const std::string first = GENERATE("{op: linear, features: 8}", "{op: conv2d, filters: 8, kernel: 1}");
  const CliRun run = run_one_step(chain_of(first, "{op: tanh}", GENERATE(32, 33, 100), "1x8x4x4"));
  INFO(run.text());
  CHECK(run.result()["status"] == "pass");
}

TEST_CASE("oneDNN reduces axes of size 1") {
  const CliRun run = run_one_step(GENERATE("op: global_avgpool, shape: 2x3x1x1", "op: sum, shape: 4x1, axes: [1]",
                                           "op: amax, shape: 1", "op: relu, shape: 1, pass: train") +
                                  std::string(", impl: onednn"));
  INFO(run.text());
  CHECK_THAT(run.out, !ContainsSubstring("primitive"));
  CHECK(run.result()["status"] == "pass");
}

TEST_CASE("a case that is too large for oneDNN needs memory, and is not skipped") {
  const CliRun run = run_one_step("model: resnet50, batch: 1e7, optional: true");
  CHECK(run.code == 3);
  CHECK_THAT(run.result()["reason"].get<std::string>(),
             ContainsSubstring("needs") && ContainsSubstring("GB of memory"));
}

}  // namespace
}  // namespace tbench::test
