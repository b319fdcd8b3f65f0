#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "base/error.hpp"
#include "graph/op.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"
#include "support/import_cases.hpp"
#include "support/onnx_models.hpp"
#include "support/op_cases.hpp"
#include "workloads/workload.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

Graph imported(std::string_view text, int opset = 18, std::string_view more = "{}") {
  const ScratchFolder folder;
  return build_workload(case_params(write_import_case(folder.path(), {text, "", opset}), more)).graph;
}

Graph imported_case(std::string_view name, std::string_view more = "{}") {
  const ImportCase& found = *std::ranges::find(import_cases(), name, &ImportCase::name);
  return imported(found.text, found.opset, more);
}

std::string ops_of(const Graph& graph) {
  std::string ops;
  for (const Node& node : graph.nodes) {
    if (!node.is(OpKind::reshape, OpKind::broadcast)) ops += (ops.empty() ? "" : " ") + node.op->name;
  }
  return ops;
}

/// Runs every model for which `suits` holds once, with `keys`.
CliRun run_models(const Json& keys, bool (*suits)(const ImportCase&)) {
  const ScratchFolder folder;
  Json suite{
      {"defaults", {{"method", "plain"}, {"repeats", 1}, {"iterations", 1}, {"max_error", "off"}, {"threads", 1}}}};
  for (const ImportCase& model : import_cases()) {
    if (!suits(model)) continue;
    suite["cases"].push_back(Json::parse(write_import_case(folder.path(), model)));
    suite["cases"].back().update(keys);
  }
  CliRun run = run_suite_text(suite.dump());
  INFO(run.text());
  REQUIRE(run.code == 0);
  REQUIRE(run.json["cases"].size() == suite["cases"].size());
  return run;
}

TEST_CASE("each model gives what ONNX Runtime gives") {
  const CliRun run = run_models({{"impl", "onnxruntime"}}, [](const ImportCase&) { return true; });
  for (const Json& result : run.json["cases"]) {
    INFO(result["name"] << result["warnings"]);
    CHECK(result["check"]["against"] == "tbench");
    CHECK(result["check"]["status"] == "ok");
  }
}

TEST_CASE("each model passes the check in the other passes and the other layout") {
  for (const Json& keys : {Json{{"pass", "backward"}}, Json{{"pass", "train"}, {"layout", "nchw"}}}) {
    const CliRun run = run_models(keys, [](const ImportCase& model) { return model.has_gradient; });
    for (const Json& result : run.json["cases"]) CHECK(result["check"]["against"] == "float64");
  }
}

TEST_CASE("what an exporter took apart is one op again, and nothing else is") {
  for (const ImportCase& model : import_cases()) {
    INFO(model.name());
    if (!model.ops.empty()) CHECK(ops_of(imported_case(model.name())) == model.ops);
  }
  const Graph causal = imported_case("causal_attention");
  const Node& attention = *std::ranges::find(causal.nodes, OpKind::attention, &Node::kind);
  CHECK(attention.params.flag("causal"));
  CHECK_THAT(attention.params.number("scale"), Catch::Matchers::WithinRel(0.49, 1e-6));
}

TEST_CASE("the file's inputs and outputs stay row-major, in its order") {
  const Graph graph = imported_case("residual_block");
  CHECK(graph.tensors[0].name == "x");
  CHECK_FALSE(graph.tensors[0].image);
  REQUIRE(graph.outputs.size() == 2);
  CHECK(graph.strides(graph.outputs[0]) == Shape{4, 1});
  CHECK(graph.strides(graph.outputs[1]) == Shape{36, 6, 2, 1});
  CHECK(graph.output(*std::ranges::find(graph.nodes, OpKind::convolution, &Node::kind)).image);
}

TEST_CASE("weights are trained, a tied one once, and statistics are not") {
  CHECK(cost_of(imported_case("tied_embedding", R"({"pass": "train"})")).parameters == 44);
  CHECK(cost_of(imported_case("residual_block")).parameters == 162 + 12 + 54 + 6 + 24 + 4);
}

TEST_CASE("dtype is the type of the floats, but not of the arithmetic on shapes") {
  const Graph graph = imported(R"(g (float[1,1001] x) => (float[1,1001] y) <int64[1] zero = {0}, int64[1] axis = {1}> {
      shape = Shape<start = 1>(x)
      as_float = Cast<to = 1>(shape)
      end = Cast<to = 7>(as_float)
      all = Slice(x, zero, end, axis)
      y = Relu(all)
    })",
                               18, R"({"dtype": "bf16"})");
  CHECK(ops_of(graph) == "relu");
  CHECK(graph.tensors[graph.outputs[0]].dtype == DType::bf16);
}

TEST_CASE("part takes the names of the file's modules, with dots or as they are written") {
  constexpr std::string_view kText = R"(g (float[2,4] x, float[4,6] w_a, float[6,3] w_b) => (float[2,3] y) {
      ["/layers/layers.0/MatMul"] a = MatMul(x, w_a)
      ["/layers/layers.1/Tanh"] b = Tanh(a)
      ["/layers/layers.1/MatMul"] y = MatMul(b, w_b)
    })";
  CHECK(ops_of(imported(kText, 18, R"({"part": "layers.1"})")) == "tanh linear");
  CHECK(ops_of(imported(kText, 18, R"({"part": "/layers/layers.0../layers/layers.1/Tanh"})")) == "linear tanh");
}

TEST_CASE("one error lists all that a model lacks") {
  CHECK_THROWS_WITH(imported(R"(g (float[4,4] x, int64[2] to) => (float[] y) {
      [first] a = Det(x)
      [second] b = Det(x)
      [sized] c = Reshape(x, to)
      [after] d = com.example.Mystery(a, b, c)
      [pool] e = GlobalMaxPool<unheard_of = 1>(x)
      y = Add(d, e)
    })"),
                    ContainsSubstring("Det (at first and 1 more)") &&
                        ContainsSubstring("com.example.Mystery (at after)") &&
                        ContainsSubstring("the input 'to' before running; give them under `data`") &&
                        ContainsSubstring("attribute 'unheard_of' (at pool)") && !ContainsSubstring("Add"));
  CHECK_THROWS_WITH(imported("g (double[4] x) => (double[4] y) { y = Neg(x) }"), ContainsSubstring("double"));
  CHECK_THROWS_WITH(imported("g (float[4] x) => (float[4] y) { y = Neg(x) }", 99),
                    ContainsSubstring("its opset is 99"));
}

TEST_CASE("an index in data may count from the end, and no further") {
  constexpr std::string_view kText = "g (float[5,2] x, int64[2] at) => (float[2,2] y) { y = Gather(x, at) }";
  CHECK_NOTHROW(imported(kText, 18, R"({"data": {"at": {"values": [-5, 4]}}})"));
  CHECK_THROWS_WITH(imported(kText, 18, R"({"data": {"at": {"values": [-6, 4]}}})"),
                    ContainsSubstring("the index -6, and the rows are -5 to 4"));
}

TEST_CASE("an input that data gives decides a shape") {
  const Graph graph = imported("g (float[4,6] x, int64[2] to) => (float[] y) { y = Reshape(x, to) }", 18,
                               R"({"data": {"to": {"values": [3, -1]}}})");
  CHECK(graph.tensors[graph.outputs[0]].shape == Shape{3, 8});
}

}  // namespace
}  // namespace tbench::test
