// The real module, with the real cuDNN and NVRTC, plans for GPUs that are not here.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

CliRun plan(const std::string& keys, const std::string& gpu) {
  return tbench_json({"plan", "--case", keys, "--device", "cuda", "--for-gpu", gpu});
}

std::string kernel_of(const Json& result, const std::string& node) {
  for (const Json& placement : result["placement"]) {
    if (placement["node"] == node) return placement["kernel"];
  }
  return "not placed";
}

TEST_CASE("cuDNN accepts each kind of graph") {
  const CliRun run = plan(R"({dtype: f16, pass: backward, impl: cudnn, graph: {
      inputs: {x: 8x64x28x28, q: 1x8x128x64, k: 1x2x256x64, v: 1x2x256x64, z: 512x64}, nodes: [
        {op: conv2d, name: conv, in: x, filters: 64, kernel: 3, stride: 2, padding: same, bias: true},
        {op: batchnorm, name: norm}, {op: layernorm, name: centred, in: z},
        {op: attention, name: mix, in: [q, k, v], causal: true}, {op: rmsnorm, name: rows}]}})",
                          "h100");
  INFO(run.text());
  REQUIRE(run.code == 0);
  for (const Json& placement : run.result()["placement"]) {
    CHECK_THAT(placement["kernel"].get<std::string>(), Catch::Matchers::StartsWith("cudnn:"));
  }
  CHECK(run.result()["placement"].size() == 6);
}

TEST_CASE("cuDNN accepts pools and each kind of attention for inference") {
  const CliRun run = plan(R"({dtype: bf16, impl: cudnn, graph: {
      inputs: {x: 8x64x28x28, q: 1x8x128x64, kv: 1x2x128x64, token: 1x8x1x64}, nodes: [
        {op: avgpool2d, in: x, kernel: 2}, {op: maxpool2d, kernel: 3}, {op: attention, in: [q, kv, kv]},
        {op: attention, in: [token, kv, kv], causal: true}]}})",
                          "a100");
  INFO(run.text());
  REQUIRE(run.code == 0);
  CHECK(run.result()["placement"].size() == 4);
}

TEST_CASE("each kind of generated kernel compiles for sm_80 and sm_90") {
  const auto [gpu, dtype] = GENERATE(table<std::string, std::string>({{"a100", "bf16"}, {"h100", "f16"}}));
  const CliRun run =
      plan("{dtype: " + dtype +
               R"(, pass: train, impl: nvrtc, graph: {inputs: {x: 64x32x56x56, ids: {shape: 64, dtype: i64}}, nodes: [
        {op: embedding, in: ids, vocabulary: 10, features: 8}, {op: batchnorm, in: x, name: norm}, {op: relu, name: relu}, {op: maxpool2d, kernel: 2}, {op: avgpool2d, kernel: 2},
        {op: interpolate, scale: 2, mode: linear}, {op: slice, axis: 2, step: 2}, {op: groupnorm, groups: 4},
        {op: reshape, to: [64, 32, 392]}, {op: rope}, {op: permute, axes: [0, 2, 1]}, {op: layernorm}, {op: softmax},
        {op: amax, axes: [1]}, {op: cross_entropy}]}})",
           gpu);
  INFO(run.text());
  REQUIRE(run.code == 0);
  CHECK(kernel_of(run.result(), "relu") == "nvrtc:batchnorm_training");

  const CliRun functions = tbench_cli({"plan", source_folder() / "scripts/qualification/checks.yaml", "--filter",
                                       "functions_pass_forward", "--filter", "isnan", "--filter", "integers", "--set",
                                       "fuse=true", "--device", "cuda", "--for-gpu", gpu});
  INFO(functions.text());
  CHECK(functions.code == 0);
}

TEST_CASE("ResNet-50 inference folds every batch-norm into a convolution of cuDNN's") {
  const CliRun run = plan("{model: resnet50, batch: 256, dtype: f16}", "h100");
  INFO(run.text());
  REQUIRE(run.code == 0);
  CHECK_THAT(kernel_of(run.result(), "layer4.2.bn3"), ContainsSubstring("cudnn:conv2d+add+bias+relu eng"));
  CHECK_THAT(run.result()["placement"].dump(), !ContainsSubstring("nvrtc:batchnorm"));
}

TEST_CASE("a plan says when a case does not fit, and what a GPU's description lacks") {
  const ScratchFolder folder;
  const std::string figures =
      R"("deviceName": "Small", "deviceVer": 890, "multiProcessorCount": 58, "l2CacheSize": 50331648,
      "maxSharedMemoryPerBlockOptin": 101376, "smClockRateKHz": 2040000, "memClockRateKHz": 6251000)";
  const auto small = folder.write("small.json", "{" + figures + R"(, "totalGlobalMem": 24000000000})");
  CHECK(plan("{op: relu, shape: 2000000000}", small).code == 0);
  CHECK_THAT(plan("{op: relu, shape: 4000000000}", small).text(),
             ContainsSubstring("needs 32.00 GB of GPU memory, and the Small has 24.00 GB"));
  CHECK_THAT(plan("{op: relu, shape: 8}", folder.write("lacking.json", "{" + figures + "}")).text(),
             ContainsSubstring("needs the key 'totalGlobalMem'"));
}

}  // namespace
}  // namespace tbench::test
