// The check against the CPU backend made wrong on purpose.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/error.hpp"
#include "check/comparison.hpp"
#include "check/fingerprint.hpp"
#include "cpu/loaded.hpp"
#include "cpu/spoilt.hpp"
#include "support/op_cases.hpp"

using namespace tbench;
using Catch::Matchers::ContainsSubstring;
using Floats = std::vector<float>;

namespace {

using test::Spoilt;

Spoilt::Spoil each_read(const std::function<void(Floats&)>& spoil) {
  return [=](size_t, TensorId, HostTensor& tensor) {
    if (!is_float(tensor.dtype())) return;
    Floats values = tensor.floats();
    spoil(values);
    tensor.write(0, values);
  };
}

auto times(float factor) {
  return [=](Floats& values) {
    for (float& value : values) value *= factor;
  };
}

constexpr std::string_view kMatmul = R"({"op": "matmul", "m": 64, "n": 64, "k": 512, "batch": 1})";

CheckOutcome check_spoilt(std::string_view keys, const std::function<void(Floats&)>& spoil,
                          const CheckOptions& options = {}) {
  test::Loaded loaded(test::case_params(keys));
  Spoilt spoilt(loaded.graph, *loaded.executable, each_read(spoil));
  return check_executable(loaded.graph, spoilt, loaded.values, options);
}

/// A case as one kernel on seeded inputs, for dtypes that this CPU may have no kernel for.
class WholeCase {
 public:
  explicit WholeCase(const Params& params) : graph(build_workload(params).graph) {
    for (const TensorId source : graph.sources()) given_[source] = values_of(seeded_values(graph.tensors[source], 7));
    step_.nodes.resize(graph.nodes.size());
    std::iota(step_.nodes.begin(), step_.nodes.end(), 0);
    exact_.emplace(graph, step_.nodes, given_);
    comparison_.emplace(graph, step_, given_, std::nullopt, nullptr);
  }

  /// Of an output that is the right one times `factor`.
  TensorVerdict judge(TensorId output, double factor) {
    const Values right = (*exact_)[output].all();
    HostTensor values(graph.tensors[output].dtype, graph.tensors[output].shape);
    for (int64_t i = 0; i < values.elements(); ++i) values.set(i, right[i] * factor);
    return comparison_->compare(output, values);
  }

  Graph graph;

 private:
  std::map<TensorId, Values> given_;
  Step step_;
  std::optional<Interpreter> exact_;
  std::optional<StepComparison> comparison_;
};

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
  for (const std::string& keys : test::op_cases_in(dtype)) {
    const std::string op = test::kind_of(keys);
    if (pass == "backward" && (op == "ceil" || op == "floor" || op == "trunc")) continue;  // their gradients are 0
    INFO(keys << dtype << pass);
    test::Loaded loaded(test::case_params(keys, Json{{"dtype", dtype}, {"pass", pass}}.dump()));
    // A total's terms cancel, and attention's scores may be rounded before their exponential.
    Spoilt spoilt(loaded.graph, *loaded.executable,
                  each_read(times(1 + rounding * (op == "sum" || op == "attention" ? 32 : 8))));
    spoilt.only = loaded.graph.outputs.front();
    CHECK(check_executable(loaded.graph, spoilt, loaded.values).failure);
  }
}

TEST_CASE("in bf16, a lost term of a long sum, a lost key and a wrong scale are wrong") {
  if (!test::trains_in("bf16")) SKIP("oneDNN has no bf16 kernels for this CPU");
  const auto check_with_second_input = [&](std::string_view keys, const std::function<void(Floats&)>& change) {
    test::Loaded loaded(test::case_params(keys, R"({"dtype": "bf16"})"));
    const TensorId input = loaded.graph.nodes[0].inputs[1];
    Floats values = loaded.values(input).floats();
    change(values);
    loaded.executable->write(input, {DType::bf16, loaded.graph.tensors[input].shape, values});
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
  CHECK(fingerprint({DType::f32, {2}, Floats{-0.0F, 1}}) == fingerprint({DType::f32, {2}, Floats{0, 1}}));
  CHECK(fingerprint({DType::f32, {2}, Floats{1, 0}}) != fingerprint({DType::f32, {2}, Floats{0, 1}}));
}

TEST_CASE("a long sum of equal terms may drift as it does in f32, and no further") {
  const std::string keys =
      GENERATE(R"({"inputs": {"x": [5000, 64]}, "nodes": [{"op": "layernorm"}, {"op": "mean"}]})",
               R"({"inputs": {"x": [1, 512, 23, 23]}, "nodes": [{"op": "batchnorm"}, {"op": "global_avgpool"}]})");
  INFO(keys);
  test::Loaded loaded(test::case_params(Json{{"graph", Json::parse(keys)}, {"pass", "backward"}}.dump()));
  CHECK(loaded.check() == "ok");
  Spoilt spoilt(loaded.graph, *loaded.executable,
                each_read([](Floats& shift_gradient) { shift_gradient[0] *= 1.0005F; }));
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
      HostTensor values = loaded.values(source);
      for (int64_t i = 0; i < values.elements(); ++i)
        values.set(i, round_to(DType::f16, values[i]));  // TF32's ten bits
      return values;
    });
    return check_executable(loaded.graph, *loaded.executable, loaded.values, options).failure;
  };
  CHECK(check({}));
  CHECK(!check({.tolerance = 1e-3}));
}

TEST_CASE("one element in the middle of a large result is found") {
  const std::string keys = GENERATE(
      R"({"op": "matmul", "m": 2048, "n": 2048, "k": 1024, "batch": 1})",
      R"({"op": "conv2d", "shape": [9, 32, 64, 64], "filters": 48, "kernel": [3, 3], "stride": [2, 2], "pass": "backward"})",
      R"({"op": "attention", "batch": 1, "heads": 4, "kv_heads": 2, "seq": 700, "kv_seq": 700, "head_dim": 64})");
  INFO(keys);
  test::Loaded loaded(test::case_params(keys), {.threads = 2});
  Spoilt spoilt(loaded.graph, *loaded.executable,
                each_read([](Floats& values) { values[values.size() / 2 + 777] = 0; }));
  spoilt.only = loaded.graph.outputs.front();
  CHECK_THAT(check_executable(loaded.graph, spoilt, loaded.values).failure.value_or(""),
             ContainsSubstring("is 0, expected") && ContainsSubstring("; 1 of "));
}

TEST_CASE("an integer that is off by one is wrong, however large it is and whatever the tolerance") {
  for (const std::string& keys : test::exact_cases()) {
    INFO(keys);
    test::Loaded loaded(test::case_params(keys));
    if (is_float(loaded.graph.tensors[loaded.graph.outputs.front()].dtype)) continue;
    Spoilt spoilt(loaded.graph, *loaded.executable, [](size_t, TensorId, HostTensor& values) {
      const int64_t last = values.elements() - 1;
      values.set(last, values[last] > 0 ? values[last] - 1 : values[last] + 1);
    });
    spoilt.only = loaded.graph.outputs.front();
    CHECK_THAT(check_executable(loaded.graph, spoilt, loaded.values, {.tolerance = 0.1}).failure.value_or(""),
               ContainsSubstring("; 1 of "));
  }
}

TEST_CASE("a step may state the rounding of its algorithm") {
  test::Loaded loaded(test::case_params(kMatmul));
  Spoilt spoilt(loaded.graph, *loaded.executable, each_read(times(1.0005F)));
  CHECK(check_executable(loaded.graph, spoilt, loaded.values).failure);
  spoilt.shown.steps.back().algorithm_rounding = 1e-3;
  CHECK(!check_executable(loaded.graph, spoilt, loaded.values).failure);
}

TEST_CASE("a kernel that does nothing is wrong, even where the right answer was there before") {
  test::Loaded loaded(test::case_params(kMatmul));
  loaded.executable->run(1);
  Spoilt idle(loaded.graph, *loaded.executable, each_read([](Floats&) {}));
  idle.runs = false;
  CHECK_THAT(check_executable(loaded.graph, idle, loaded.values).failure.value_or(""), ContainsSubstring("unwritten"));
}

TEST_CASE("a tensor that changes between two kernels is wrong") {
  test::Loaded loaded(test::case_params(R"x({"expr": "relu(neg(x))", "shape": [9]})x"), {.fuse = false});
  Spoilt spoilt(loaded.graph, *loaded.executable,
                [](size_t step, TensorId, HostTensor& values) { values.set(0, values[0] - (step == 1 ? 1 : 0)); });
  CHECK_THAT(check_executable(loaded.graph, spoilt, loaded.values).failure.value_or(""),
             ContainsSubstring("neg changed between"));
}

TEST_CASE("inputs that prove little draw a warning, and isnan's do not") {
  const auto warnings_of = [](std::string_view keys) { return check_spoilt(keys, [](Floats&) {}).warnings; };
  CHECK_THAT(warnings_of(R"({"expr": "x - x", "shape": [99]})").at(0), ContainsSubstring("all zeros"));
  CHECK_THAT(warnings_of(R"x({"expr": "log(-1 - abs(x))", "shape": [99]})x").at(0), ContainsSubstring("NaN"));
  CHECK(warnings_of(R"({"op": "isnan", "shape": [99]})").empty());
}

TEST_CASE("one kernel for a whole case, as a user's is, is wrong if it is 5% off, in any dtype and pass") {
  const std::string dtype = GENERATE("f32", "f16", "bf16");
  const std::string pass = GENERATE("forward", "backward");
  std::vector<std::string> cases = test::op_cases();
  for (const char* expression : {"relu(x * y) * 2", "relu(relu(x) - y)", "maximum(relu(x), y)", "silu(g) * u"})
    cases.push_back(Json{{"expr", expression}, {"shape", {75}}}.dump());
  for (const char* sizes :
       {R"("seq": 64, "kv_seq": 64, "head_dim": 64)", R"("seq": 256, "kv_seq": 256, "head_dim": 128)",
        R"("seq": 512, "kv_seq": 512, "head_dim": 32, "causal": true)"})
    cases.push_back(fmt::format(R"({{"op": "attention", "batch": 1, "heads": 2, "kv_heads": 1, {}}})", sizes));
  for (const std::string& keys : cases) {
    const std::string kind = test::kind_of(keys);
    if (kind == "graph" || kind == "model") continue;
    WholeCase whole(test::case_params(keys, Json{{"pass", pass}, {"dtype", dtype}}.dump()));
    for (const TensorId output : whole.graph.outputs) {
      CAPTURE(keys, dtype, pass, whole.graph.tensors[output].name);
      const TensorVerdict right = whole.judge(output, 1);
      CHECK((!right.failure && !right.doubt));
      // The cases with a mask sum so few terms, which cancel, that rounding to bf16 can move a gradient that far.
      const bool may_be_unsure = dtype == "bf16" && pass == "backward" && keys.find("mask") != std::string::npos;
      for (const double factor : {1.05, 0.95}) {
        const TensorVerdict off = whole.judge(output, factor);
        CHECK((right.all_zeros || off.failure || (may_be_unsure && off.doubt)));
      }
    }
  }
}

TEST_CASE("a tensor that is off as a whole is wrong though each element is allowed, unless rounding can do that") {
  const auto judge = [](const char* expression) {
    WholeCase whole(test::case_params(Json{{"expr", expression}, {"shape", {500}}, {"dtype", "bf16"}}.dump()));
    return whole.judge(whole.graph.outputs[0], 1.05);
  };
  CHECK_THAT(judge("x * 3 / 3 * 5 / 5 * 7 / 7 * 9 / 9 * 11 / 11").failure.value_or(""),
             ContainsSubstring("% off as a whole, which is more than rounding can explain"));
  const TensorVerdict cancelled = judge("x + 100 - 100");
  CHECK(!cancelled.failure);
  CHECK_THAT(cancelled.doubt.value_or(""), ContainsSubstring("the check could not tell"));
}

TEST_CASE("NaN that a library treats in its own way is laid to the data, and excuses no other element") {
  const auto check = [](const char* keys, const std::function<void(Floats&)>& spoil) {
    test::Loaded loaded(test::case_params(keys));
    const SourceValues values = [&](TensorId source) {
      HostTensor x = loaded.values(source);
      x.set(0, NAN);
      return x;
    };
    loaded.executable->load(values);
    Spoilt spoilt(loaded.graph, *loaded.executable, each_read(spoil));
    return check_executable(loaded.graph, spoilt, values);
  };
  const char* pool = R"({"op": "maxpool2d", "shape": [1, 3, 6, 6], "kernel": [2, 2], "stride": [2, 2]})";
  const CheckOutcome passed_over = check(pool, [](Floats& y) { y[0] = 0; });
  CHECK((!passed_over.failure && !passed_over.conclusive));
  CHECK_THAT(passed_over.warnings.at(0), ContainsSubstring("the data of x holds NaN or infinity"));
  CHECK(check(pool, [](Floats& y) { y[1] += 1; }).failure);
  CHECK(check(R"({"op": "relu", "shape": [9]})", [](Floats& y) { y[0] = 0; }).failure);  // not a library's
}

TEST_CASE("a right kernel passes where a few of its values are far less exact than the others") {
  const auto check = [](const char* keys, std::array<double, 2> first_values) {
    test::Loaded loaded(test::case_params(keys));
    const SourceValues values = [&](TensorId source) {
      HostTensor tensor = loaded.values(source);
      tensor.set(0, first_values.at(loaded.graph.tensors[source].name == "y"));
      return tensor;
    };
    loaded.executable->load(values);
    Spoilt whole(loaded.graph, *loaded.executable, each_read(times(1)));
    whole.hide_steps();
    return check_executable(loaded.graph, whole, values).failure.value_or("ok");
  };
  CHECK(check(R"json({"expr": "pow(x, y)", "shape": [8]})json", {0x1p-10, 107.25}) == "ok");  // subnormal in float64
  CHECK(check(R"({"graph": {"inputs": {"x": [50000, 2], "y": [50000, 2]},
                  "nodes": [{"expr": "x + y - y"}, {"op": "sum", "axes": [1]}]}})",
              {0.3, 1e4}) == "ok");
}

TEST_CASE("a gradient that is no number may reach the scores that a causal mask hides") {
  test::Loaded loaded(test::case_params(R"({"op": "attention", "batch": 1, "heads": 2, "kv_heads": 1, "seq": 124,
      "kv_seq": 353, "head_dim": 8, "causal": true, "mask": "bias", "mask_shape": [2, 124, 353], "pass": "backward"})"));
  const SourceValues values = [&](TensorId source) {
    HostTensor tensor = loaded.values(source);
    if (loaded.graph.tensors[source].name == "attention.grad") tensor.set(70 * 8, -INFINITY);
    return tensor;
  };
  loaded.executable->load(values);
  CHECK(check_executable(loaded.graph, *loaded.executable, values).failure.value_or("ok") == "ok");
}

TEST_CASE("the label -100 leaves its row out of the loss and of the gradient") {
  const auto output_in = [](const char* pass) {
    test::Loaded loaded(test::case_params(R"({"op": "cross_entropy", "shape": [3, 2]})").with("pass", pass));
    const std::vector<Floats> sources{{0, 0, 5, 9, 0, std::log(3.0F)}, {0, -100, 1}, {1}};
    const SourceValues values = [&](TensorId id) {
      const std::vector<TensorId> order = loaded.graph.sources();
      const Tensor& source = loaded.graph.tensors[id];
      return HostTensor(source.dtype, source.shape, sources[std::ranges::find(order, id) - order.begin()]);
    };
    loaded.executable->load(values);
    CHECK(!check_executable(loaded.graph, *loaded.executable, values).failure);
    return loaded.output();
  };
  CHECK_THAT(output_in("forward"), Catch::Matchers::Approx(Floats{(std::log(2.0F) + std::log(4.0F / 3)) / 2}));
  CHECK_THAT(output_in("backward"), Catch::Matchers::Approx(Floats{-0.25, 0.25, 0, 0, 0.125, -0.125}));
}
