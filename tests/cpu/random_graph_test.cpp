// Fusion, work in place and the reuse of memory, on graphs that nobody thought of.
#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

#include "base/random.hpp"
#include "cpu/loaded.hpp"
#include "support/op_cases.hpp"

using namespace tbench;

namespace {

/// Each keeps the shape 2x4x4x4, so that any node can read any other.
constexpr std::string_view kUnary[] = {R"({"op": "conv2d", "filters": 4, "kernel": [3, 3], "padding": "same"})",
                                       R"({"op": "conv2d", "filters": 4, "kernel": [1, 1], "bias": true, "groups": 2})",
                                       R"({"op": "batchnorm"})",
                                       R"({"op": "batchnorm"})",
                                       R"({"op": "relu"})",
                                       R"({"op": "relu"})",
                                       R"({"op": "silu"})",
                                       R"({"op": "tanh"})",
                                       R"({"op": "neg"})",
                                       R"({"op": "copy"})",
                                       R"({"op": "maxpool2d", "kernel": [2, 2], "padding": "same"})",
                                       R"({"op": "linear", "features": 4})",
                                       R"({"op": "softmax", "axis": 1})",
                                       R"({"op": "rmsnorm"})",
                                       R"({"op": "reshape", "to": [2, 4, 4, 4]})",
                                       R"({"op": "permute", "axes": [0, 3, 1, 2]})"};
constexpr std::string_view kBinary[] = {"add", "add", "add", "mul", "sub", "maximum", "matmul"};

Json random_graph(Random& random) {
  std::vector<std::string> names{"x"};
  const auto pick = [&] { return random.below(2) == 0 ? names.back() : names[random.below(names.size())]; };
  Json nodes = Json::array();
  for (int64_t count = 3 + random.below(10); count > 0; --count) {
    Json node = random.below(3) == 0
                    ? Json{{"op", kBinary[random.below(std::size(kBinary))]}, {"in", Json::array({pick(), pick()})}}
                    : Json::parse(kUnary[random.below(std::size(kUnary))]);
    if (!node.contains("in")) node["in"] = Json::array({pick()});
    node["name"] = names.emplace_back("n" + std::to_string(names.size()));
    nodes.push_back(node);
  }
  return {{"inputs", {{"x", {2, 4, 4, 4}}}}, {"nodes", nodes}};
}

}  // namespace

TEST_CASE("random graphs agree with the reference, fused or not, and again in a second iteration") {
  Random random(2026);
  for (int round = 0; round < 200; ++round) {
    const bool half = round >= 150 && test::trains_in("bf16");
    const Json keys{{"graph", random_graph(random)},
                    {"dtype", half ? "bf16" : "f32"},
                    {"pass", std::array{"forward", "backward", "train"}[round % 3]},
                    {"layout", round % 4 == 0 ? "nchw" : "nhwc"}};
    const bool fuse = round % 5 != 0;
    INFO(keys.dump() << " fuse " << fuse);
    test::Loaded loaded(test::case_params(keys.dump()), {.fuse = fuse});
    REQUIRE(loaded.check() == "ok");
    const std::vector<float> checked = loaded.output(loaded.graph.outputs.size() - 1);
    if (loaded.graph.pass == Pass::train) loaded.executable->load(loaded.values);
    loaded.executable->run(1);
    CHECK(loaded.output(loaded.graph.outputs.size() - 1) == checked);
  }
}
