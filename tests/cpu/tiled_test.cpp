// The tiled kernels, at sizes that reach each of their edges, blocks and ways of sharing work.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "backends/cpu/algorithm_race.hpp"
#include "cpu/loaded.hpp"
#include "cpu/spoilt.hpp"
#include "support/real_data.hpp"

using namespace tbench;

namespace {

/// Every node takes `algorithm` if it can.
test::Loaded loaded_with(const std::string& algorithm, const std::string& keys, const std::string& pass, int threads) {
  const Params params = test::case_params(keys).with("pass", pass);
  CompileOptions options{.threads = threads};
  for (const Node& node : build_workload(params).graph.nodes) options.algorithms[node.name] = algorithm;
  return test::Loaded(params, options);
}

int64_t steps_with(const test::Loaded& loaded, const std::string& algorithm) {
  return std::ranges::count(loaded.executable->plan().steps, algorithm, &Step::algorithm);
}

std::string kernel_names(const test::Loaded& loaded) {
  std::string names;
  for (const Step& step : loaded.executable->plan().steps)
    names += (step.kernel.starts_with("simd") ? step.algorithm : step.kernel) + ";";
  return names;
}

CheckOutcome check_on(test::Loaded& loaded, std::string_view kind) {
  Random random(3);
  std::map<TensorId, HostTensor> values;
  for (const TensorId id : loaded.graph.sources()) {
    const Tensor& source = loaded.graph.tensors[id];
    values[id] =
        source.role == Role::input ? test::real_data(kind, source, loaded.values(id), random) : loaded.values(id);
  }
  const SourceValues sources = [&](TensorId id) { return values.at(id); };
  loaded.executable->load(sources);
  return check_executable(loaded.graph, *loaded.executable, sources);
}

}  // namespace

TEST_CASE("tiled products, convolutions and attention are right in each pass, on one thread and on three") {
  const std::string keys = GENERATE(
      R"({"op": "matmul", "m": 107, "n": 150, "k": 1100, "batch": 1})",
      R"({"op": "matmul", "m": 3, "n": 320, "k": 70, "batch": 1})",
      R"({"op": "matmul", "m": 1, "n": 1040, "k": 347, "batch": 2})",
      R"({"op": "matmul", "m": 101, "n": 37, "k": 300, "batch": 3, "transpose_a": true})",
      R"({"op": "matmul", "m": 15, "n": 83, "k": 45, "batch": 13, "transpose_b": true})",
      R"({"op": "matmul", "m": 1, "n": 1, "k": 1, "batch": 2, "transpose_a": true, "transpose_b": true})",
      R"({"op": "linear", "shape": [3, 7, 1030], "features": 131, "bias": true})",
      R"({"op": "conv2d", "shape": [2, 40, 9, 11], "filters": 70, "kernel": [1, 1], "bias": true})",
      R"({"op": "conv2d", "shape": [2, 130, 9, 8], "filters": 24, "kernel": [3, 3], "stride": [2, 1], "padding": [1, 2]})",
      R"({"op": "conv2d", "shape": [2, 24, 1, 1], "filters": 24, "groups": 3, "kernel": [3, 3], "padding": [1, 1]})",
      R"({"op": "conv3d", "shape": [2, 6, 5, 6, 7], "filters": 20, "groups": 2, "kernel": [3, 1, 2], "dilation": [1, 1, 2]})",
      R"({"op": "conv2d", "shape": [2, 37, 29, 16], "filters": 37, "groups": 37, "kernel": [3, 3], "padding": [1, 1], "bias": true})",
      R"({"op": "conv2d", "shape": [1, 16, 9, 30], "filters": 16, "groups": 16, "kernel": [2, 5], "stride": [1, 2], "padding": [2, 3]})",
      R"({"op": "conv2d", "shape": [1, 20, 17, 23], "filters": 20, "groups": 20, "kernel": [7, 7], "dilation": [2, 3], "padding": [6, 8]})",
      R"({"op": "attention", "batch": 1, "heads": 4, "kv_heads": 2, "seq": 61, "kv_seq": 150, "head_dim": 72, "causal": true})",
      R"({"op": "attention", "batch": 3, "heads": 2, "kv_heads": 2, "seq": 50, "kv_seq": 49, "head_dim": 9, "scale": -0.5})");
  for (const auto& [pass, threads] : {std::pair("forward", 1), {"forward", 3}, {"backward", 3}, {"train", 1}}) {
    INFO(keys << " " << pass << " on " << threads);
    test::Loaded loaded = loaded_with("tiled", keys, pass, threads);
    CHECK(steps_with(loaded, "tiled") > 0);
    CHECK(loaded.check() == "ok");
  }
}

TEST_CASE("Winograd's algorithm is right in all three directions, on real data too") {
  const std::string keys = GENERATE(
      R"({"op": "conv2d", "shape": [12, 48, 10, 10], "filters": 70, "kernel": [3, 3], "padding": [1, 1], "bias": true})",
      R"({"op": "conv2d", "shape": [3, 100, 12, 9], "filters": 83, "kernel": [3, 3], "padding": [0, 2]})",
      R"({"op": "conv3d", "shape": [1, 64, 3, 10, 10], "filters": 64, "kernel": [1, 3, 3], "padding": [0, 1, 1]})");
  const std::string algorithm = GENERATE("winograd2", "winograd4");
  INFO(keys << algorithm);
  test::Loaded training = loaded_with(algorithm, keys, "train", 3);
  CHECK(training.check() == "ok");
  for (const auto& [pass, steps] : {std::pair("forward", 1), {"backward", 3}}) {
    test::Loaded loaded = loaded_with(algorithm, keys, pass, steps);
    CHECK(steps_with(loaded, algorithm) == steps);
    for (const std::string_view kind : test::kDataKinds) {
      INFO(pass << " on " << kind);
      CHECK(check_on(loaded, kind).failure.value_or("") == "");
    }
  }
}

TEST_CASE("Winograd's wider tolerance still finds an error of a thousandth, and its saving is stated") {
  const char* keys =
      R"({"op": "conv2d", "shape": [1, 64, 24, 24], "filters": 64, "kernel": [3, 3], "padding": [1, 1]})";
  test::Loaded loaded = loaded_with("winograd4", keys, "forward", 1);
  test::Spoilt spoilt(loaded.graph, *loaded.executable, [](size_t, TensorId, HostTensor& values) {
    for (int64_t index = 0; index < 24; ++index) values.set(index, values[index] * 1.001);
  });
  CHECK_THAT(check_executable(loaded.graph, spoilt, loaded.values).failure.value_or(""),
             Catch::Matchers::ContainsSubstring("elements are wrong"));
  const double taps_inside = 70.0 * 70;  // 3 * 24 - 2 along each axis
  CHECK(loaded.executable->plan().steps.at(0).saved_flops == 2 * 64 * 64 * (taps_inside - 36 * 36));
  CHECK(steps_with(test::Loaded(test::case_params(keys), {.impl = "onednn"}), "winograd4") == 0);
}

TEST_CASE("whatever follows a tiled kernel is part of it") {
  const std::string head =
      GENERATE(R"({"op": "conv2d", "filters": 40, "kernel": [1, 1], "bias": true})",
               R"({"op": "conv2d", "filters": 40, "groups": 5, "kernel": [3, 3], "padding": [1, 1]})",
               R"({"op": "conv2d", "filters": 40, "kernel": [3, 3], "padding": [1, 1]})",
               R"({"op": "conv2d", "filters": 40, "groups": 40, "kernel": [3, 3], "padding": [1, 1]})");
  const std::string tail =
      GENERATE(R"({"op": "batchnorm"}, {"op": "relu", "name": "y"})",
               R"({"op": "copy", "name": "t"}, {"op": "mul", "in": ["t", "other"]}, {"op": "gelu_tanh"})",
               R"({"op": "add", "in": ["head", "other"]}, {"op": "relu6"}, {"op": "hardsigmoid"})",
               R"({"op": "silu", "name": "t"}, {"op": "add", "in": ["x", "t"]})");
  Json graph = Json::parse(R"({"inputs": {"x": [2, 40, 15, 17]}, "nodes": [{"op": "neg", "name": "other"}, )" + head +
                           ", " + tail + "]}");
  graph["nodes"][1].update({{"name", "head"}, {"in", {"x"}}});
  INFO(graph.dump());
  test::Loaded loaded(test::case_params(Json{{"graph", graph}}.dump()), {.impl = "simd", .threads = 2});
  CHECK(loaded.check() == "ok");
  CHECK(loaded.kernels() == 2);
}

TEST_CASE("a large expansion is computed row by row for the depthwise convolution that reads it") {
  const std::string window =
      GENERATE(R"("kernel": [3, 3], "stride": [2, 2], "padding": [1, 1])", R"("kernel": [5, 5], "padding": [2, 2])",
               R"("kernel": [1, 3], "stride": [3, 1])");
  const std::string keys = R"({"graph": {"inputs": {"x": [2, 8, 41, 45]}, "nodes": [
      {"op": "conv2d", "filters": 40, "kernel": [1, 1]}, {"op": "relu6"},
      {"op": "conv2d", "filters": 40, "groups": 40, )" +
                           window + R"(}, {"op": "batchnorm"}, {"op": "silu"}]}})";
  test::Loaded loaded(test::case_params(keys), {.threads = 3});
  CHECK(loaded.kernels() == 1);
  for (const std::string_view kind : test::kDataKinds) {
    INFO(window << " on " << kind);
    CHECK(check_on(loaded, kind).failure.value_or("") == "");
  }
}

TEST_CASE("an expansion before a part stays out of the timed kernel") {
  test::Loaded loaded(test::case_params(R"({"part": "b", "data": {"x": {"values": [1]}}, "graph": {
      "inputs": {"x": [1, 8, 64, 64]}, "nodes": [{"op": "conv2d", "filters": 40, "kernel": [1, 1]},
      {"op": "conv2d", "filters": 40, "groups": 40, "kernel": [3, 3], "name": "b"}]}})"));
  const std::vector<Step>& steps = loaded.executable->plan().steps;
  CHECK(steps.back().timed);
  CHECK(steps.back().nodes.size() == 1);
}

TEST_CASE("the gate of squeeze-and-excite scales the weights of the convolution that follows") {
  const std::string rest = GENERATE(R"({"op": "conv2d", "filters": 21, "kernel": [1, 1], "bias": true})",
                                    R"({"op": "conv2d", "filters": 70, "kernel": [1, 1]}, {"op": "batchnorm",
                                        "name": "n"}, {"op": "add", "in": ["n", "image"]}, {"op": "relu"})");
  const std::string keys = R"({"graph": {"inputs": {"x": [3, 70, 13, 11]}, "nodes": [
      {"op": "conv2d", "filters": 70, "kernel": [1, 1], "in": ["x"], "name": "image"},
      {"op": "global_avgpool"}, {"op": "reshape", "to": [3, 70, 1, 1]}, {"op": "sigmoid", "name": "gate"},
      {"op": "mul", "in": ["image", "gate"]}, )" +
                           rest + "]}}";
  test::Loaded loaded(test::case_params(keys), {.threads = GENERATE(1, 2, 3)});
  CHECK(loaded.graph.nodes[loaded.executable->plan().steps.back().nodes[0]].is(OpKind::broadcast));
  for (const std::string_view kind : test::kDataKinds) {
    INFO(rest << " on " << kind);
    CHECK(check_on(loaded, kind).failure.value_or("") == "");
  }
}

TEST_CASE("convolutions write their parts of a concat in place, and attention needs no permute") {
  test::Loaded joined(test::case_params(R"({"graph": {"inputs": {"x": [2, 32, 12, 12]}, "nodes": [
      {"op": "conv2d", "filters": 24, "kernel": [1, 1], "name": "a"},
      {"op": "conv2d", "filters": 32, "groups": 32, "kernel": [3, 3], "padding": [1, 1], "in": ["x"], "name": "b"},
      {"op": "concat", "axis": 1, "in": ["a", "b"], "name": "both"},
      {"op": "conv2d", "filters": 48, "kernel": [3, 3], "padding": [1, 1], "name": "c"},
      {"op": "concat", "axis": 1, "in": ["x", "c"]}, {"op": "relu"}]}})"),
                      {.impl = "simd"});
  CHECK(joined.check() == "ok");
  CHECK(kernel_names(joined).starts_with("tiled;tiled;view;"));

  test::Loaded attending(test::case_params(R"({"graph": {"inputs": {"x": [2, 20, 3, 16]}, "nodes": [
      {"op": "permute", "axes": [0, 2, 1, 3], "name": "q"}, {"op": "attention", "in": ["q", "q", "q"]},
      {"op": "permute", "axes": [0, 2, 1, 3]}, {"op": "neg"}]}})"));
  CHECK(attending.check() == "ok");
  CHECK(kernel_names(attending) == "view;tiled;view;;");
}

TEST_CASE("a rival must be 10% faster in nearly every round") {
  const std::vector<double> first{10, 10, 20, 10, 10};
  CHECK(cpu::sure_gain(first, std::vector<double>{8, 8, 9, 15, 8}) == 0.8);
  CHECK(!cpu::sure_gain(first, std::vector<double>{8, 8, 19, 15, 8}));
  CHECK(!cpu::sure_gain(first, std::vector<double>{9.5, 9.5, 9.5, 9.5, 9.5}));
  CHECK(!cpu::sure_gain(std::vector<double>{8, 20, 20, 20, 20}, first));  // the first only met noise
}
