// How the check and tuning work together on the simulated GPU, and how little the host must fetch.
#include <cudnn.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "check/fingerprint.hpp"
#include "graph/needed_work.hpp"
#include "simulated_case.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using simulator::Engine;

constexpr const char* kConvolution = R"({"op": "conv2d", "shape": [2, 4, 6, 6], "filters": 4, "kernel": [3, 3]})";

void reset_with(std::vector<Engine> engines) {
  simulator::reset();
  simulator::settings().engines = std::move(engines);
}

TEST_CASE("the GPU's fingerprint is the host's, in every dtype and layout") {
  simulator::reset();
  const std::string dtype = GENERATE("f32", "f16", "bf16");
  // The first tensor takes the launch of many blocks, and the values hold NaN, infinity and both zeros.
  SimulatedCase graph(R"({"graph": {"inputs": {"x": [3, 5, 40, 30], "small": [7]}, "nodes": [
      {"op": "log", "in": ["x"]}, {"op": "trunc", "name": "zeros", "in": ["x"]}, {"op": "reciprocal"},
      {"op": "trunc", "in": ["small"]}, {"op": "gt", "in": ["x", "zeros"]}, {"op": "cast", "in": ["small"], "to": "i64"}]}})",
                      fmt::format(R"({{"dtype": "{}"}})", dtype));
  graph.start().run(1);
  REQUIRE(graph.graph.outputs.size() == 5);
  for (const TensorId output : graph.graph.outputs)
    CHECK(graph.executable->output_fingerprint_on_device(output) == fingerprint(graph.executable->output(output)));
}

TEST_CASE("the host fetches each tensor once, and after timing only those of a kernel whose values changed") {
  reset_with({{.microseconds = 5, .notes = {CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC}, .error = 5e-7, .varies = true}});
  SimulatedCase chain(
      R"({"graph": {"inputs": {"x": [4, 4, 64, 64]}, "nodes": [{"op": "neg", "in": ["x"]}, {"op": "abs"},
      {"op": "sin"}, {"op": "conv2d", "filters": 4, "kernel": [1, 1]}]}})",
      "{}", {.fuse = false});
  auto fetched = [before = int64_t{0}, bytes = chain.graph.tensors[0].bytes()]() mutable {
    const int64_t now = simulator::counters().bytes_to_host;
    return (now - std::exchange(before, now)) / bytes;
  };
  const CheckOutcome first = chain.check();
  CHECK(first.failure.value_or("") == "");
  CHECK(fetched() == 4);

  chain.executable->run(1);
  CHECK(output_fingerprints(chain.graph, *chain.executable) != first.fingerprints);
  CHECK(fetched() == 0);
  CHECK_FALSE(check_executable(chain.graph, *chain.executable, chain.sources(), {.earlier = &first}).failure);
  CHECK(fetched() == 2);

  simulator::settings().engines[0].error = 1e-3;
  CHECK(check_executable(chain.graph, *chain.executable, chain.sources(), {.earlier = &first}).failure);
}

TEST_CASE("an engine that fails the check gives way to the next fastest, and the plan says so") {
  const int narrow = CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION;
  reset_with(
      {{.microseconds = 10, .notes = {narrow}, .error = 0.02}, {40}, {20, 4096}, {.microseconds = 15, .error = 0.02}});
  SimulatedCase convolution(kConvolution, R"({"dtype": "f16"})");
  CHECK_THAT(convolution.steps().back(), ContainsSubstring("eng0 (narrow sums)"));
  const CheckOutcome outcome = convolution.check();
  CHECK(outcome.failure.value_or("") == "");
  CHECK(outcome.worst < 1);
  CHECK_THAT(convolution.steps().back(), ContainsSubstring("eng2"));
  CHECK(convolution.executable->run(1) == Catch::Approx(20e-6));
  CHECK_THAT(warnings_of(*convolution.executable), ContainsSubstring("gave way to cudnn:conv2d eng2") &&
                                                       ContainsSubstring("(kernel cudnn:conv2d eng0") &&
                                                       ContainsSubstring("(kernel cudnn:conv2d eng3"));

  simulator::settings().engines[2].error = 0.02;  // what was timed cannot be replaced
  CHECK(check_executable(convolution.graph, *convolution.executable, convolution.sources(), {.earlier = &outcome})
            .failure);
}

TEST_CASE("so does an algorithm of cuBLASLt") {
  simulator::reset();
  simulator::settings().fastest_product_error = 0.01;
  SimulatedCase product(R"({"op": "matmul", "m": 5, "n": 6, "k": 7, "batch": 1})");
  CHECK(product.check().failure.value_or("") == "");
  CHECK_THAT(product.steps().back(), ContainsSubstring("algo2_"));
}

TEST_CASE("a direct engine is always among those that are tuned") {
  std::vector<Engine> engines(20, {.microseconds = 10, .notes = {CUDNN_NUMERICAL_NOTE_FFT}, .error = 0.02});
  engines.push_back({90});
  reset_with(engines);
  SimulatedCase convolution(kConvolution);
  CHECK(convolution.check().failure.value_or("") == "");
  CHECK_THAT(convolution.steps().back(), ContainsSubstring("eng20"));
}

TEST_CASE("a case is wrong if every engine is, or if one that should repeat itself does not") {
  reset_with({{.microseconds = 10, .error = 0.02}, {.microseconds = 20, .error = 0.02}});
  CHECK(SimulatedCase(kConvolution).check().failure);

  reset_with({{.microseconds = 10, .error = 0.02, .varies = true}, {20}});
  SimulatedCase faulty(kConvolution);
  CHECK(faulty.check().failure);
  CHECK_THAT(warnings_of(*faulty.executable), ContainsSubstring("the GPU may be faulty"));
}

TEST_CASE("engines are tuned on the values that reach them") {
  reset_with({{.microseconds = 10, .microseconds_for_values = 15}, {20}});
  SimulatedCase graph(R"({"graph": {"inputs": {"x": [2, 4, 6, 6]}, "nodes": [{"op": "exp", "in": ["x"]},
      {"op": "conv2d", "filters": 4, "kernel": [3, 3]}]}})");
  graph.executable->allocate();
  graph.executable->load(graph.sources());
  CHECK_THAT(graph.steps().back(), ContainsSubstring("eng1"));
}

TEST_CASE("tuning leaves the weights untrained") {
  simulator::reset();
  SimulatedCase convolution(kConvolution, R"({"pass": "train"})");
  convolution.executable->allocate();
  convolution.executable->load(convolution.sources());
  CHECK(check_executable(convolution.graph, *convolution.executable, convolution.sources()).failure.value_or("") == "");
}

TEST_CASE("Winograd's and FFT engines state their rounding and the work that they save") {
  const auto tuned = [](int note, double error, const char* dtype) {
    reset_with({{50}, {.microseconds = 10, .notes = {note}, .error = error}});
    SimulatedCase convolution(kConvolution, fmt::format(R"({{"dtype": "{}"}})", dtype));
    CHECK(convolution.check().failure.value_or("") == "");
    const Step& step = convolution.executable->plan().steps.back();
    return std::pair(step.kernel, step.saved_flops / needed_cost_of(convolution.graph).flops);
  };
  using Tuned = std::pair<std::string, double>;
  CHECK(tuned(CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6, 6e-6, "f32") == Tuned{"cudnn:conv2d eng1 (Winograd 6x6)", 0.75});
  CHECK(tuned(CUDNN_NUMERICAL_NOTE_FFT, 0, "f32").first == "cudnn:conv2d eng1 (FFT)");
  // The same error without that cause, more than it explains, and a dtype in which it would hide any fault.
  CHECK(tuned(CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP, 6e-6, "f32") == Tuned{"cudnn:conv2d eng0", 0});
  CHECK(tuned(CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6, 1e-4, "f32").first == "cudnn:conv2d eng0");
  CHECK(tuned(CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6, 0, "bf16").first == "cudnn:conv2d eng0");
}

}  // namespace
}  // namespace tbench::test
