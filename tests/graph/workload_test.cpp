#include "workloads/workload.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "graph/formula.hpp"
#include "graph/needed_work.hpp"
#include "graph/op.hpp"
#include "support/op_cases.hpp"

using namespace tbench;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr std::string_view kResnet50 = R"({"model": "resnet50", "batch": 1, "image": 224, "classes": 1000})";

Workload build(std::string_view keys, std::string_view more = "{}") {
  return build_workload(test::case_params(keys, more));
}

/// "key: message" of the error that the keys give.
std::string error_of(std::string_view keys, std::string_view more = "{}") {
  try {
    build(keys, more);
  } catch (const KeyError& error) {
    return error.key + ": " + error.what();
  }
  return "no error";
}

double value_of(std::string_view expression, std::vector<double> inputs) {
  return evaluate(parse_formula(expression).program, inputs);
}

}  // namespace

TEST_CASE("the models have the published sizes") {
  const Workload resnet = build(kResnet50);
  double flops = 0;
  for (const Node& node : resnet.graph.nodes)
    flops += node.is(OpKind::convolution, OpKind::linear) ? flops_of(resnet.graph, node) : 0;
  CHECK(flops / 2 == 4'089'184'256);
  CHECK(cost_of(resnet.graph).parameters == 25'557'032);
  CHECK(cost_of(build(kResnet50, R"({"pass": "train", "dtype": "f16"})").graph).parameters == 25'557'032);
  CHECK(cost_of(build(kResnet50, R"({"model": "resnet18"})").graph).parameters == 11'689'512);
  const char* block =
      R"({"model": "transformer_block", "batch": 1, "seq": 1, "kv_seq": 9, "hidden": 4096, "heads": 32, "kv_heads": 8, "ffn": 14336})";
  CHECK(cost_of(build(block).graph).parameters == 218'112'000);
}

TEST_CASE("costs count padding taps, unmasked scores, and only what is timed") {
  const char* conv =
      R"({"op": "conv2d", "shape": [1, 32, 512, 512], "filters": 32, "kernel": [3, 3], "padding": "same"})";
  const Cost forward = cost_of(build(conv).graph);
  CHECK(forward.parameters == 9216);
  CHECK(forward.flops == 2.0 * 9216 * 512 * 512);
  CHECK(forward.bytes == 4 * (9216 + 2 * 32 * 512 * 512));
  CHECK(cost_of(build(conv, R"({"pass": "backward"})").graph).flops == 2 * forward.flops);
  const char* attention =
      R"({"op": "attention", "batch": 1, "heads": 1, "kv_heads": 1, "seq": 2, "kv_seq": 4, "head_dim": 8, "causal": true})";
  CHECK(cost_of(build(attention).graph).flops == 4 * 8 * (3 + 4));
}

TEST_CASE("a part is its nodes alone, fed by those before it") {
  const Workload part = build(kResnet50, R"({"part": "layer3"})");
  CHECK(part.graph.nodes.front().name == "layer3.0.conv1");
  CHECK(part.graph.nodes.back().name == "layer3.5.relu_2");
  CHECK(part.items == 0);
  REQUIRE(part.lead_in);
  REQUIRE(part.lead_in->outputs.size() == 1);
  const Tensor& fed = part.lead_in->tensors[part.lead_in->outputs[0]];
  CHECK(fed.name == "layer2.3.relu_2");
  CHECK(part.graph.tensors[0].name == fed.name);
  CHECK(part.graph.tensors[0].role == Role::input);
  CHECK(!build(kResnet50, R"({"part": "..maxpool"})").lead_in);

  const char* chain =
      R"({"graph": {"inputs": {"x": [4]}, "nodes": [{"op": "relu", "name": "l3.a"}, {"op": "neg", "name": "l30"}]}})";
  CHECK(build(chain, R"({"part": "l3"})").graph.nodes.size() == 1);
}

TEST_CASE("errors name the key, the node and the cause") {
  const std::pair<std::string_view, const char*> rows[] = {
      {R"({"op": "conv2d", "shape": [1, 3, 2, 2], "filters": 4, "kernel": [3, 3]})", "kernel: the kernel spans 3"},
      {R"({"op": "conv2d", "shape": [1, 3, 8, 8], "filters": 4, "kernel": [3, 3], "groups": 2})", "groups: 2 groups"},
      {R"({"op": "conv2d", "shape": [3, 8, 8], "filters": 4, "kernel": [3, 3]})",
       "shape: conv2d needs an input of N x C"},
      {R"({"op": "softmax", "shape": [4], "dtype": "i32"})", "dtype: softmax needs floating-point numbers"},
      {R"({"op": "embedding", "shape": [4], "vocabulary": 2, "features": 2, "dtype": "i32"})", "dtype: it is the type"},
      {R"({"op": "matmul", "m": 1, "n": 1, "k": 1, "batch_a": [2], "batch_b": [3]})", "batch_b: the leading axes"},
      {R"({"op": "pad", "shape": [4], "before": [4], "mode": "reflect"})",
       "before: an axis of 4 can reflect at most 3"},
      {R"({"op": "interpolate", "shape": [1, 1, 4], "scale": 1e30})", "scale: an axis of 4e+30 is past the limit"},
      {R"({"pass": "train", "graph": {"inputs": {"x": [4]}, "nodes": [
          {"op": "linear", "features": 2}, {"op": "cast", "to": "i32"}, {"op": "cast", "to": "f32"}]}})",
       "pass: no weight"},
      {R"({"op": "slice", "shape": [4], "start": 4})", "start: the slice from 4 to 4"},
      {R"({"expr": "x + y", "inputs": {"x": [4], "y": [5]}})", "inputs: the inputs' shapes 4 and 5"},
      {R"({"op": "maxpool2d", "shape": [1, 3, 8, 8], "kernel": [3, 3], "padding": [3, 3]})", "padding: some window"},
      {R"({"op": "softmax", "shape": [3, 8], "axis": 2})", "axis: 3x8 has no axis 2"},
      {R"({"op": "sum", "shape": [3, 8], "axes": [1, -1]})", "axes: axis 1 is named twice"},
      {R"({"op": "reshape", "shape": [3, 8], "to": [5, -1]})", "to: the 24 elements"},
      {R"({"op": "relu", "shape": [4294967296, 4294967296]})", "shape: a tensor of"},
      {R"({"op": "isnan", "shape": [3], "pass": "backward"})", "pass: no input"},
      {R"({"op": "batchnorm", "shape": [1, 8], "pass": "train"})", "more than one value"},
      {R"({"graph": {"inputs": {"x": [2, 3], "y": [4]}, "nodes": [{"op": "add", "name": "sum", "in": ["x", "y"]}]}})",
       "graph/nodes/0/in: node 'sum': the inputs' shapes 2x3 and 4 differ"},
      {R"({"graph": {"inputs": {"x": [2]}, "nodes": [{"op": "relu"}, {"op": "add"}]}})",
       "graph/nodes/1/in: node 'add': add takes 2 inputs"},
      {R"({"graph": {"inputs": {"x": [2]}, "nodes": [{"op": "relu", "in": ["z"]}]}})", "'z' is neither an input"},
      {R"({"graph": {"inputs": {"x": [2]}, "nodes": [{"op": "relu", "name": "x"}]}})", "graph/nodes/0/name"},
      {R"({"graph": {"inputs": {"x": [2], "y": [2]}, "nodes": [{"op": "relu"}]}})", "no node reads the input 'y'"},
  };
  for (const auto& [keys, message] : rows) CHECK_THAT(error_of(keys), ContainsSubstring(message));
  CHECK_THAT(error_of(kResnet50, R"({"part": "layer3.9"})"), ContainsSubstring("there are layer3.0, layer3.1"));
  CHECK_THAT(error_of(kResnet50, R"({"part": "fc..conv1"})"), ContainsSubstring("write conv1..fc"));
}

TEST_CASE("expressions follow the rules of arithmetic") {
  CHECK(value_of("1 + x * 3 - y / 2 / 2", {2, 8}) == 5);
  CHECK(value_of("-(x - 1) * -2e0", {4}) == 6);
  CHECK(value_of("maximum(pow(x, 2), .5)", {3}) == 9);
  CHECK(parse_formula("b * a + b").inputs == std::vector<std::string>{"b", "a"});
  CHECK(parse_formula("x * (2 * 3)").program.instructions.size() == 1);

  const std::pair<std::string, const char*> rows[] = {{"x +", "at the end"},
                                                      {"x ** 2", "pow(x, y)"},
                                                      {"sigmod(x)", "'sigmod' is not an elementwise op"},
                                                      {"gate(x, x)", "'gate' is"},
                                                      {"pow(x)", "two arguments"},
                                                      {"(x", "expected ')'"},
                                                      {"2 x", "character 3"},
                                                      {"1 + 2", "has no input"},
                                                      {"x + 1 / 0", "not a finite"},
                                                      {std::string(100000, '(') + "x", "limit of 64 levels"}};
  for (const auto& [text, message] : rows) CHECK_THROWS_WITH(parse_formula(text), ContainsSubstring(message));
}

TEST_CASE("inputs lie in the domain of the functions that read them") {
  const auto fill_of = [](const char* expression) {
    return build_workload(test::case_params(R"({"shape": [4]})").with("expr", expression)).graph.tensors[0].fill;
  };
  CHECK(fill_of("log(x) + 1").low > 0);
  CHECK(fill_of("log(x) + acos(x)").high < 1);
  CHECK(fill_of("sqrt(x - 1)").low >= 1);
  CHECK(fill_of("relu(x)").low < 0);
}

TEST_CASE("the needed work leaves out taps on padding, and what no other tap reads") {
  constexpr std::string_view kConv = R"({"op": "conv2d", "shape": [1, 4, 2, 2], "filters": 8, "kernel": [7, 7],
      "stride": [1, 1], "padding": [3, 3], "dilation": [1, 1], "groups": 1, "bias": false})";
  const Graph padded = build(kConv).graph;
  // Each of the 4 outputs sees all 4 pixels, through the 3x3 taps in the kernel's middle.
  CHECK(cost_of(padded).flops == 2 * 4 * 49 * 4 * 8);
  CHECK(needed_cost_of(padded).flops == 2 * 4 * 4 * 4 * 8);
  CHECK(needed_cost_of(padded).bytes == 4 * (4 * 4 + 9 * 4 * 8 + 4 * 8));
  CHECK(needed_cost_of(build(kConv, R"({"pass": "backward"})").graph).flops == 2 * needed_cost_of(padded).flops);

  const Graph strided =
      build(kConv, R"({"shape": [1, 4, 8, 8], "kernel": [1, 1], "stride": [4, 4], "padding": [0, 0]})").graph;
  CHECK(needed_cost_of(strided).flops == cost_of(strided).flops);
  CHECK(needed_cost_of(strided).bytes == 4 * (4 * 4 + 4 * 8 + 4 * 8));

  const Graph pool =
      build(R"({"op": "maxpool2d", "shape": [1, 1, 3, 3], "kernel": [3, 3], "stride": [1, 1], "padding": [1, 1]})")
          .graph;
  CHECK(needed_cost_of(pool).flops == 7 * 7);
  CHECK(needed_cost_of(pool).bytes == cost_of(pool).bytes);
}
