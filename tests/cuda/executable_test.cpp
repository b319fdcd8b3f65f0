// Timing, tuning, ranks and errors, on the simulated GPU, whose clock is scripted.
#include <fmt/ranges.h>

#include <algorithm>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <cstring>

#include "base/error.hpp"
#include "check/fingerprint.hpp"
#include "simulated_case.hpp"

namespace tbench::test {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
using Lines = std::vector<std::string>;

constexpr const char* kRelu = R"({"op": "relu", "shape": [75]})";
constexpr const char* kMatmul = R"({"op": "matmul", "m": 5, "n": 6, "k": 7, "batch": 1})";
constexpr const char* kAllreduce = R"({"op": "allreduce", "shape": [75]})";
constexpr const char* kBlock = R"({"graph": {"inputs": {"x": [2, 8, 3, 3]}, "nodes": [
    {"op": "conv2d", "name": "conv", "filters": 8, "kernel": [1, 1]}, {"op": "batchnorm", "name": "norm"},
    {"op": "add", "name": "skip", "in": ["norm", "x"]}, {"op": "relu", "name": "relu"}]}})";

/// The second of two ranks that hold the same values.
struct SecondRank : Ranks {
  int rank() const override { return 1; }
  int size() const override { return 2; }
  int local_rank() const override { return 1; }
  void sum(std::span<const float> /*values*/, std::span<float> /*sums*/) override { FAIL("MPI summed for a GPU"); }
  void gather(std::span<const std::byte> mine, std::span<std::byte> all) override {
    last_meeting = simulator::counters();
    std::ranges::copy(mine, std::ranges::copy(mine, all.begin()).out);
    if (std::exchange(awaits_id, false)) std::strcpy(reinterpret_cast<char*>(all.data()), "the id that rank 0 made");
  }
  bool awaits_id = true;
  simulator::Counters last_meeting;
};

std::string warnings_of(const Executable& executable) {
  return fmt::format("{}", fmt::join(executable.plan().warnings, "\n"));
}

TEST_CASE("tuning keeps the fastest engine that launches, and f32 never gets TF32") {
  simulator::reset();
  const auto tuned = [](const char* keys, const char* more) {
    SimulatedCase one(keys, more);
    one.start();
    return one.steps();
  };
  CHECK(tuned(kBlock, R"({"dtype": "tf32"})") == Lines{"conv+norm+skip+relu=cudnn:conv2d+add+bias+relu eng2"});
  CHECK_THAT(tuned(kBlock, R"({"dtype": "f32"})").back(), ContainsSubstring("eng3"));
  CHECK_THAT(tuned(kMatmul, "{}").back(), ContainsSubstring("cublas:matmul algo1_"));
}

TEST_CASE("the time is that of exactly the timed steps, however iterations are batched into graphs") {
  simulator::reset();
  SimulatedCase relu(kRelu);
  Executable& executable = relu.start();
  for (const int64_t iterations : {1, 127, 128, 1000}) {
    CHECK(executable.run(iterations) == Approx(iterations * simulator::kKernelTime * 1e-6));
  }
  CHECK(simulator::counters().graph_launches == 1 + 1 + 1 + 8);

  const int64_t cleared = simulator::counters().cleared_bytes;
  executable.evict_caches();
  CHECK(simulator::counters().cleared_bytes - cleared == 2 << 20);
  CHECK(executable.run(1) == Approx(simulator::kKernelTime * 1e-6));

  SimulatedCase backward(kRelu, R"({"pass": "backward"})");
  CHECK(backward.start().run(3) == Approx(3 * simulator::kKernelTime * 1e-6));
}

TEST_CASE("a step's time leaves out what the host spends on a library's call") {
  simulator::reset();
  SimulatedCase block(kBlock);
  Executable& executable = block.start();
  CHECK(executable.stepper()->run_step(0) == Approx(executable.run(10) / 10));
}

TEST_CASE("replayed iterations leave what stepping through one left") {
  simulator::reset();
  const std::string pass = GENERATE("forward", "backward", "train");
  SimulatedCase block(kBlock, fmt::format(R"({{"pass": "{}"}})", pass));
  const CheckOutcome outcome = block.check();
  block.executable->load(block.sources());
  block.executable->run(pass == "train" ? 1 : 3);
  for (size_t index = 0; index < block.graph.outputs.size(); ++index) {
    CHECK(fingerprint(block.executable->output(block.graph.outputs[index])) == outcome.fingerprints.at(index));
  }
}

TEST_CASE("feed: copy times a copy of each input, and takes new inputs") {
  simulator::reset();
  SimulatedCase relu(kRelu, "{}", {.copy_inputs = true});
  CHECK(relu.steps() == Lines{"copy x=cuda:copy from pinned memory", "relu=nvrtc:elementwise"});
  CHECK_FALSE(relu.check().failure);
  relu.executable->write(0, HostTensor(DType::f32, {3, 25}, std::vector<float>(75, 3)));
  CHECK(relu.executable->run(2) == Approx(2 * (simulator::kCopyTime + simulator::kKernelTime) * 1e-6));
  CHECK(relu.executable->output(relu.graph.outputs[0]).floats() == std::vector<float>(75, 3));
}

TEST_CASE("warnings name the unproven backend, throttling, and launches without a graph") {
  simulator::reset();
  SimulatedCase relu(kRelu);
  CHECK(warnings_of(*relu.executable).empty());
  Executable& executable = relu.start();
  executable.run(1);
  CHECK_THAT(warnings_of(executable), ContainsSubstring("never run on a GPU") && !ContainsSubstring("throttled"));

  simulator::settings().captures = false;
  CHECK(executable.run(5) == Approx(5 * simulator::kKernelTime * 1e-6));
  CHECK_THAT(warnings_of(executable), ContainsSubstring("launched one by one"));

  simulator::settings().throttle_reasons = 0x01 | 0x04 | 0x20;
  const int64_t before = simulator::counters().throttle_readings;
  while (simulator::counters().throttle_readings < before + 3) executable.run(100);
  CHECK_THAT(warnings_of(executable), ContainsSubstring("throttled by its power limit and heat in") &&
                                          ContainsSubstring("1200 of 1980 MHz, at up to 690 of 700 W"));
}

TEST_CASE("ranks take their own GPU, and sum gradients through NCCL") {
  simulator::reset();
  SecondRank ranks;
  SimulatedCase block(R"({"op": "conv2d", "shape": [2, 3, 4, 4], "filters": 5, "kernel": [3, 3], "bias": true})",
                      R"({"pass": "train", "dtype": "f16"})", {.ranks = &ranks});
  CHECK(block.executable->plan().device == "cuda:1");
  CHECK(simulator::counters().device == 1);
  CHECK_THAT(block.steps(), Catch::Matchers::VectorContains<std::string>(":allreduce0=nccl:allreduce"));
  CHECK(block.check().failure.value_or("") == "");
}

TEST_CASE("ranks meet after recording their graphs, and a dead one ends the wait for it") {
  simulator::reset();
  SecondRank ranks;
  SimulatedCase sum(kAllreduce, "{}", {.ranks = &ranks});
  sum.start().run(1);
  CHECK(ranks.last_meeting.graphs_recorded == 1);
  CHECK(ranks.last_meeting.graph_launches == 0);

  simulator::settings().link_is_down = true;
  CHECK_THROWS_WITH(sum.executable->run(1), ContainsSubstring("the sum over the ranks failed: remote process exited"));
  simulator::reset();
}

TEST_CASE("sums that cannot be recorded are still launched and timed") {
  simulator::reset();
  simulator::settings().sums_are_captured = false;
  SimulatedCase sum(kAllreduce);
  CHECK(sum.start().run(2) == Approx(2 * simulator::kCopyTime * 1e-6));
  CHECK_THAT(warnings_of(*sum.executable), ContainsSubstring("launched one by one"));
}

TEST_CASE("what a GPU cannot do is refused with the reason") {
  simulator::reset();
  const auto is_refused = [](const char* keys, const CompileOptions& options, const char* reason) {
    CHECK_THROWS_MATCHES(SimulatedCase(keys, "{}", options), Unsupported,
                         Catch::Matchers::MessageMatches(ContainsSubstring(reason)));
  };
  is_refused(kRelu, {.device_index = 2}, "there is no cuda:2: this machine has cuda:0 to cuda:1");
  is_refused(kRelu, {.impl = "simd"}, "`impl: simd` is not for a GPU");
  is_refused(kMatmul, {.impl = "cudnn"}, "`impl: cudnn` has no kernel for matmul");
  is_refused(R"({"op": "attention", "batch": 1, "heads": 1, "kv_heads": 1, "seq": 4, "kv_seq": 4, "head_dim": 8})",
             {.impl = "cudnn"}, "cudnn has no kernel for attention");
  simulator::settings().gpus = 0;
  is_refused(kRelu, {}, "finds no GPU");
}

TEST_CASE("a case that does not fit is an error with what it needs and what there is") {
  simulator::reset();
  CHECK_THROWS_WITH(SimulatedCase(R"({"op": "relu", "shape": [2000000000]})"),
                    ContainsSubstring("needs 16.00 GB of GPU memory, and the Simulated GPU has 8.59 GB"));
  SimulatedCase large(R"({"op": "relu", "shape": [1000000000]})");
  CHECK_THROWS_WITH(large.start(), ContainsSubstring("needs 8.00 GB of GPU memory, and 4.29 GB are available"));
}

}  // namespace
}  // namespace tbench::test
