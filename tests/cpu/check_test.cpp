// The check against the CPU backend made wrong on purpose.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/error.hpp"
#include "check/interpreter.hpp"
#include "cpu/loaded.hpp"
#include "support/op_cases.hpp"

using namespace tbench;
using Catch::Matchers::ContainsSubstring;
using Floats = std::vector<float>;

namespace {

/// Changes what a right executable is seen to compute. `spoil` gets the number of the read and its values.
class Spoilt : public Executable {
 public:
  Spoilt(Executable& right, std::function<void(int, Floats&)> spoil) : right_(right), spoil_(std::move(spoil)) {}

  Floats read(size_t step, TensorId tensor) override {
    Floats values = right_.read(step, tensor);
    if (only == kNone || only == tensor) spoil_(reads_++, values);
    return values;
  }
  double run_step(size_t step) override { return runs ? right_.run_step(step) : 0; }

  const Plan& plan() const override { return right_.plan(); }
  void allocate() override {}
  void load(const SourceValues& values) override { right_.load(values); }
  void write(TensorId input, std::span<const float> values) override { right_.write(input, values); }
  void poison(size_t step) override { right_.poison(step); }
  double run(int64_t iterations) override { return right_.run(iterations); }
  void evict_caches() override {}
  std::vector<std::span<const std::byte>> host_memory() const override { return {}; }

  bool runs = true;
  TensorId only = kNone;  ///< where set, the other tensors are left right

 private:
  Executable& right_;
  std::function<void(int, Floats&)> spoil_;
  int reads_ = 0;
};

constexpr std::string_view kMatmul = R"({"op": "matmul", "m": 64, "n": 64, "k": 512, "batch": 1})";

CheckOutcome check_spoilt(std::string_view keys, const std::function<void(Floats&)>& spoil,
                          const CheckOptions& options = {}) {
  test::Loaded loaded(test::case_params(keys));
  Spoilt spoilt(*loaded.executable, [&](int, Floats& values) { spoil(values); });
  return check_executable(loaded.graph, spoilt, loaded.values, options);
}

}  // namespace

TEST_CASE("one element that is a thousandth off is wrong, whatever the op") {
  for (const std::string& keys : test::op_cases()) {
    INFO(keys);
    CHECK(check_spoilt(keys, [](Floats& values) {
            values[values.size() / 2] += 1e-3F * (1 + std::fabs(values[values.size() / 2]));
          }).failure);
  }
}

TEST_CASE("in half precision, a result that is some roundings too large is wrong, whatever the op") {
  const auto [dtype, rounding] = GENERATE(std::pair{"bf16", 0x1p-7F}, std::pair{"f16", 0x1p-10F});
  const std::string pass = GENERATE("forward", "backward");
  int tried = 0;
  for (const std::string& keys : test::op_cases()) {
    const std::string op = Json::parse(keys).value("op", "");
    if (pass == "backward" && (op == "ceil" || op == "floor")) continue;  // their gradients are 0
    // A total's terms cancel, and attention's scores may be rounded before their exponential.
    const float factor = 1 + rounding * (op == "sum" || op == "attention" ? 32 : 8);
    INFO(keys << dtype << pass);
    try {
      test::Loaded loaded(test::case_params(keys, Json{{"dtype", dtype}, {"pass", pass}}.dump()));
      Spoilt spoilt(*loaded.executable, [&](int, Floats& values) {
        for (float& value : values) value *= factor;
      });
      spoilt.only = loaded.graph.outputs.front();
      CHECK(check_executable(loaded.graph, spoilt, loaded.values).failure);
      ++tried;
    } catch (const Unsupported&) {
      continue;
    }
  }
  CHECK(tried >= 50);
}

TEST_CASE("in bf16, a lost term of a long sum, a lost key and a wrong scale are wrong") {
  if (!test::trains_in("bf16")) SKIP("oneDNN has no bf16 kernels for this CPU");
  const auto check_with_second_input = [&](std::string_view keys, const std::function<void(Floats&)>& change) {
    test::Loaded loaded(test::case_params(keys, R"({"dtype": "bf16"})"));
    const TensorId input = loaded.graph.nodes[0].inputs[1];
    Floats values = loaded.values(input);
    change(values);
    loaded.executable->write(input, values);
    return loaded.check();
  };
  const auto lose_last_row = [](Floats& values) { std::fill(values.end() - 64, values.end(), 0); };
  const auto enlarge = [](Floats& values) {
    for (float& value : values) value *= 1.0625F;
  };
  constexpr std::string_view kAttention =
      R"({"op": "attention", "batch": 1, "heads": 1, "kv_heads": 1, "seq": 64, "kv_seq": 512, "head_dim": 64})";
  CHECK(check_with_second_input(kAttention, [](Floats&) {}) == "ok");
  CHECK_THAT(check_with_second_input(kAttention, lose_last_row), ContainsSubstring("elements are wrong"));
  CHECK_THAT(check_with_second_input(kAttention, enlarge), ContainsSubstring("elements are wrong"));
  CHECK_THAT(check_with_second_input(kMatmul, lose_last_row), ContainsSubstring("elements are wrong"));
}

TEST_CASE("a half-precision loss is held to f32, and a reorder may change a zero's sign") {
  CHECK(check_spoilt(R"({"op": "cross_entropy", "shape": [256, 1000], "dtype": "bf16"})", [](Floats& loss) {
          loss[0] += 0.01F;
        }).failure);
  CHECK(fingerprint(Floats{-0.0F, 1}) == fingerprint(Floats{0, 1}));
  CHECK(fingerprint(Floats{1, 0}) != fingerprint(Floats{0, 1}));
}

TEST_CASE("a long sum of equal terms may drift as it does in f32, and no further") {
  const std::string keys =
      GENERATE(R"({"inputs": {"x": [5000, 64]}, "nodes": [{"op": "layernorm"}, {"op": "mean"}]})",
               R"({"inputs": {"x": [1, 512, 23, 23]}, "nodes": [{"op": "batchnorm"}, {"op": "global_avgpool"}]})");
  INFO(keys);
  test::Loaded loaded(test::case_params(Json{{"graph", Json::parse(keys)}, {"pass", "backward"}}.dump()));
  CHECK(loaded.check() == "ok");
  Spoilt spoilt(*loaded.executable, [](int, Floats& shift_gradient) { shift_gradient[0] *= 1.0005F; });
  spoilt.only = loaded.graph.outputs.back();
  CHECK(check_executable(loaded.graph, spoilt, loaded.values).failure);
}

TEST_CASE("the failure names the element and both values") {
  const CheckOutcome outcome = check_spoilt(kMatmul, [](Floats& values) { values[3 * 64 + 5] = 1000; });
  CHECK_THAT(outcome.failure.value_or(""),
             ContainsSubstring("matmul[3, 5] is 1000, expected") && ContainsSubstring("1 of 4096"));
}

TEST_CASE("f32 that is computed as TF32 is wrong, unless the tolerance allows it") {
  test::Loaded loaded(test::case_params(kMatmul));
  const auto check = [&](const CheckOptions& options) {
    loaded.executable->load([&](TensorId source) {
      Floats values = loaded.values(source);
      for (float& value : values) value = round_to(DType::f16, value);  // ten bits, as TF32 has
      return values;
    });
    return check_executable(loaded.graph, *loaded.executable, loaded.values, options).failure;
  };
  CHECK(check({}));
  CHECK(!check({.tolerance = 1e-3}));
}

TEST_CASE("a sampled check says so, and still sees the tail and any poison") {
  const CheckOptions small{.budget = 1e5};
  const CheckOutcome right = check_spoilt(kMatmul, [](Floats&) {}, small);
  CHECK(!right.failure);
  CHECK(right.compared < 0.1);
  CHECK(check_spoilt(kMatmul, [](Floats&) {}).compared == 1);
  CHECK(check_spoilt(kMatmul, [](Floats& values) { values.back() += 1; }, small).failure);
  const int index = GENERATE(777, 1234, 3001);
  CHECK(check_spoilt(kMatmul, [&](Floats& values) { values[index] = NAN; }, small).failure);
}

TEST_CASE("a kernel that does nothing is wrong, even where the right answer was there before") {
  test::Loaded loaded(test::case_params(kMatmul));
  loaded.executable->run(1);
  Spoilt idle(*loaded.executable, [](int, Floats&) {});
  idle.runs = false;
  CHECK_THAT(check_executable(loaded.graph, idle, loaded.values).failure.value_or(""), ContainsSubstring("unwritten"));
}

TEST_CASE("a tensor that changes between two kernels is wrong") {
  test::Loaded loaded(test::case_params(R"x({"expr": "relu(neg(x))", "shape": [9]})x"), {.fuse = false});
  Spoilt spoilt(*loaded.executable, [](int read, Floats& values) { values[0] -= read == 1 ? 1 : 0; });
  CHECK_THAT(check_executable(loaded.graph, spoilt, loaded.values).failure.value_or(""),
             ContainsSubstring("neg changed between"));
}

TEST_CASE("inputs that prove little draw a warning, and isnan's do not") {
  const auto warnings_of = [](std::string_view keys) { return check_spoilt(keys, [](Floats&) {}).warnings; };
  CHECK_THAT(warnings_of(R"({"expr": "x - x", "shape": [99]})").at(0), ContainsSubstring("all zeros"));
  CHECK_THAT(warnings_of(R"x({"expr": "log(-1 - abs(x))", "shape": [99]})x").at(0), ContainsSubstring("NaN"));
  CHECK(warnings_of(R"({"op": "isnan", "shape": [99]})").empty());
}

TEST_CASE("a gradient that one kernel computes, as a user's does, has a narrow allowance, whatever the op") {
  const auto [dtype, share] = GENERATE(std::pair{"f32", 1e-3}, std::pair{"f16", 0.04}, std::pair{"bf16", 0.3});
  std::vector<std::string> cases = test::op_cases();
  for (const char* expression : {"relu(x * y) * 2", "relu(relu(x) - y)", "maximum(relu(x), y)", "abs(relu(x))"})
    cases.push_back(Json{{"expr", expression}, {"shape", {75}}}.dump());
  for (const std::string& keys : cases) {
    const Json parsed = Json::parse(keys);
    if (!parsed.contains("op") && !parsed.contains("expr")) continue;
    // Attention's scores may be rounded before their exponential.
    const double most = parsed.value("op", "") == "attention" ? 3 * share : share;
    const Params params = test::case_params(keys, Json{{"pass", "backward"}, {"dtype", dtype}}.dump());
    const Graph graph = build_workload(params).graph;
    std::map<TensorId, Floats> inputs;
    std::map<TensorId, Values> given;
    for (const TensorId source : graph.sources())
      given[source].floats = (inputs[source] = seeded_values(graph.tensors[source], 7)).data();
    std::vector<NodeId> nodes(graph.nodes.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    Interpreter reference(graph, nodes, given);
    for (const TensorId output : graph.outputs) {
      double size = 0, allowance = 0;
      for (int64_t index = 0; index < graph.tensors[output].elements(); ++index) {
        const Estimate expected = reference[output].at(index);
        size += std::fabs(expected.value);
        allowance += expected.error;
      }
      CAPTURE(keys, dtype, graph.tensors[output].name);
      CHECK(allowance <= most * size + 1e-30);
    }
  }
}

TEST_CASE("a sampled check looks at what a sparse gradient holds, and warns if it holds nothing") {
  constexpr std::string_view kSparse =
      R"({"op": "maxpool2d", "shape": [1, 2, 64, 64], "kernel": [64, 64], "stride": [64, 64], "pass": "backward"})";
  const auto check_times = [&](float factor) {
    test::Loaded loaded(test::case_params(kSparse));
    Spoilt spoilt(*loaded.executable, [&](int, Floats& values) {
      for (float& value : values) value *= factor;
    });
    spoilt.only = loaded.graph.outputs.front();
    return check_executable(loaded.graph, spoilt, loaded.values, {.budget = 1e5});
  };
  const CheckOutcome right = check_times(1);
  CHECK((!right.failure && right.warnings.empty() && right.compared < 0.1));
  CHECK(check_times(2).failure);
  CHECK_THAT(check_times(0).warnings.at(0), ContainsSubstring("all zeros"));
}
