// Timing, tuning, ranks and errors, on the simulated GPU, whose clock is scripted.
#include <algorithm>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "base/error.hpp"
#include "check/fingerprint.hpp"
#include "machine/topology.hpp"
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

double step_through(Executable& executable) {
  double seconds = 0;
  for (size_t step = 0; step < executable.plan().steps.size(); ++step) seconds += executable.stepper()->run_step(step);
  return seconds;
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

TEST_CASE("the sum of the gradients runs beside the backward pass, and gives what stepping gives") {
  simulator::reset();
  // The last layer's gradient fills a bucket, and the others make a second one.
  constexpr const char* kLayers = R"({"pass": "train", "graph": {"inputs": {"x": [1, 8]}, "nodes": [
      {"op": "linear", "features": 8, "bias": false}, {"op": "linear", "features": 8, "bias": false},
      {"op": "linear", "features": 8, "bias": false}, {"op": "linear", "features": 790000, "bias": false}]}})";
  SecondRank ranks;
  SimulatedCase layers(kLayers, "{}", {.ranks = &ranks});
  Executable& executable = layers.start();
  const double one_by_one = step_through(executable);
  const std::vector<size_t> stepped = output_fingerprints(layers.graph, executable);
  executable.load(layers.sources());
  CHECK(executable.run(1) <= Approx(one_by_one - simulator::settings().sum_microseconds * 1e-6));
  CHECK(output_fingerprints(layers.graph, executable) == stepped);
  CHECK_THAT(warnings_of(executable), !ContainsSubstring("launched one by one"));
}

TEST_CASE("a sum that runs beside other work keeps its memory, and ends within its iteration") {
  simulator::reset();
  simulator::settings().sum_microseconds = 100;
  simulator::settings().captures = GENERATE(true, false);
  SimulatedCase graph(R"({"graph": {"inputs": {"x": [75], "y": [75]}, "nodes": [{"op": "neg", "in": ["x"]},
      {"op": "allreduce"}, {"op": "abs", "in": ["y"]}, {"op": "sin"}, {"op": "cos"}]}})",
                      "{}", {.fuse = false});
  const CheckOutcome outcome = graph.check();
  graph.executable->poison_outputs();
  CHECK(graph.executable->run(3) == Approx(3 * (simulator::kKernelTime + 100) * 1e-6));
  CHECK(output_fingerprints(graph.graph, *graph.executable) == outcome.fingerprints);
}

TEST_CASE("inputs are pinned from the CPUs beside the GPU") {
  simulator::reset();
  const std::vector<Cpu>& usable = topology().usable;
  if (usable.size() < 2 || usable[1].id >= 64) SKIP("it takes two CPUs");
  simulator::settings().cpus_beside_gpu = uint64_t{1} << usable[1].id;
  SimulatedCase(kRelu, "{}", {.copy_inputs = true}).start();
  CHECK(simulator::counters().cpus_of_pinning == simulator::settings().cpus_beside_gpu);
}

TEST_CASE("a MIG instance is named, and the users of its card's other instances are not its own") {
  simulator::reset();
  simulator::settings().is_mig = true;
  simulator::settings().gpus = 1;
  simulator::settings().users_of_other_instances = 3;
  SimulatedCase relu(kRelu);
  relu.start().run(1);
  CHECK(relu.executable->plan().gpu_processes == 1);
  CHECK_THAT(warnings_of(*relu.executable), ContainsSubstring("a MIG instance"));
  CHECK_THROWS_WITH(SimulatedCase(kRelu, "{}", {.device_index = 1}), ContainsSubstring("under MIG"));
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
