#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "cpu/loaded.hpp"
#include "support/op_cases.hpp"

using namespace tbench;
using Catch::Matchers::ContainsSubstring;
using test::case_params;
using test::Loaded;

namespace {

void check_all(const std::vector<std::string>& cases, const std::string& more, const CompileOptions& options) {
  for (const std::string& keys : cases) {
    INFO(keys << more << " impl " << options.impl << " fuse " << options.fuse);
    CHECK(Loaded(case_params(keys, more), options).check() == "ok");
  }
}

/// The kinds of case that `impl` does, in the order of `op_cases`. Each is checked, and one that it does only in
/// some of its cases ends in '?'.
std::string kinds_done_by(const std::string& impl, const std::string& pass) {
  std::vector<std::string> order;
  std::map<std::string, std::set<bool>> done;
  for (const std::string& keys : test::op_cases()) {
    const std::string kind = test::kind_of(keys);
    if (!done.contains(kind)) order.push_back(kind);
    INFO(keys << " impl " << impl << " pass " << pass);
    try {
      Loaded loaded(case_params(keys).with("pass", pass), {.impl = impl});
      CHECK(loaded.check() == "ok");
      done[kind].insert(true);
    } catch (const Unsupported&) {
      done[kind].insert(false);
    }
  }
  std::string list;
  for (const std::string& kind : order) {
    if (done[kind].contains(true)) list += (list.empty() ? "" : " ") + kind + (done[kind].contains(false) ? "?" : "");
  }
  return list;
}

}  // namespace

TEST_CASE("every op is right in f32, in each pass and layout, fused or not") {
  const std::string pass = GENERATE("forward", "backward", "train");
  const std::string layout = GENERATE("nhwc", "nchw");
  const std::string more = Json{{"pass", pass}, {"layout", layout}}.dump();
  check_all(test::op_cases(), more, {.fuse = layout == "nhwc"});
  check_all(test::op_cases(), more, {.fuse = layout != "nhwc", .copy_inputs = true});
}

TEST_CASE("integers and booleans are exact, fused or not") {
  for (const bool fuse : {true, false}) check_all(test::exact_cases(), "{}", {.fuse = fuse});
}

TEST_CASE("what the CPU can do in half precision is right") {
  const std::string pass = GENERATE("forward", "backward", "train");
  const std::string dtype = GENERATE("bf16", "f16");
  const bool fuse = GENERATE(true, false);
  const Json more{{"pass", pass}, {"dtype", dtype}, {"layout", fuse ? "nhwc" : "nchw"}};
  check_all(test::op_cases_in(dtype), more.dump(), {.fuse = fuse});
}

TEST_CASE("bf16 is right, and takes no reference kernel, where oneDNN's first choice would not do") {
  if (!test::trains_in("bf16")) SKIP("oneDNN has no bf16 kernels for this CPU");
  const std::string keys = GENERATE(
      R"({"op": "avgpool2d", "shape": [1, 19, 24, 24], "kernel": [11, 11], "stride": [1, 1], "pass": "backward"})",
      R"({"op": "maxpool2d", "shape": [1, 19, 24, 24], "kernel": [11, 11], "stride": [1, 1], "pass": "backward"})",
      R"({"op": "conv2d", "shape": [2, 16, 14, 33], "filters": 32, "kernel": [3, 3], "dilation": [2, 1], "groups": 2,
          "pass": "backward"})",
      R"({"pass": "train", "graph": {"inputs": {"x": [2, 24, 9, 9]}, "nodes": [
          {"op": "conv2d", "filters": 128, "kernel": [1, 1], "groups": 2}, {"op": "maxpool2d", "kernel": [3, 3], "stride": [1, 1]},
          {"op": "conv2d", "filters": 32, "kernel": [3, 3], "dilation": [2, 2], "groups": 2}]}})",
      R"({"model": "resnet18", "batch": 2, "image": 32, "classes": 10, "pass": "train"})");
  INFO(keys);
  Loaded loaded(case_params(keys, R"({"dtype": "bf16"})"), {.fuse = false});
  CHECK(loaded.check() == "ok");
  for (const Step& step : loaded.executable->plan().steps) CHECK(!step.kernel.starts_with("ref"));
}

TEST_CASE("the gradients of a convolution in f16 are right, and take no reference kernel") {
  if (!test::trains_in("f16")) SKIP("oneDNN has no f16 kernels for this CPU");
  const std::string keys = GENERATE(
      R"({"op": "conv2d", "shape": [2, 19, 9, 9], "filters": 21, "kernel": [3, 3], "bias": true, "pass": "backward"})",
      R"({"op": "conv2d", "shape": [2, 16, 14, 14], "filters": 16, "kernel": [3, 3], "stride": [2, 2], "groups": 4,
          "pass": "backward"})",
      R"({"op": "conv_transpose2d", "shape": [2, 8, 7, 7], "filters": 6, "kernel": [4, 4], "stride": [2, 2],
          "groups": 2, "pass": "train"})",
      R"({"model": "resnet18", "batch": 2, "image": 32, "classes": 10, "pass": "train"})");
  INFO(keys);
  Loaded loaded(case_params(keys, R"({"dtype": "f16"})"));
  CHECK(loaded.check() == "ok");
  CHECK(loaded.executable->plan().warnings.empty());
}

#ifdef __x86_64__
TEST_CASE("half types are moved by generated code, even where the CPU lacks them") {
  const std::string dtype = GENERATE("bf16", "f16");
  const auto plan_of = [&](const char* keys) {
    return Loaded(case_params(keys, Json{{"dtype", dtype}}.dump())).executable->plan();
  };
  // A reorder's plain loops go by this name, and not by "ref".
  CHECK(plan_of(R"({"op": "permute", "shape": [4, 32, 64], "axes": [1, 0, 2]})").steps.at(0).kernel != "simple:any");
  CHECK(plan_of(R"({"op": "reshape", "shape": [32, 64], "to": [-1]})").steps.at(0).kernel != "simple:any");
  CHECK(plan_of(R"({"op": "concat", "shape": [32, 64], "axis": 1, "inputs": 2})").warnings.empty());
}
#endif

TEST_CASE("a reference kernel is warned of") {
  const Params params = case_params(R"({"op": "sum", "shape": [4, 5, 6], "axes": [1]})", "{}");
  const Plan slow = Loaded(params, {.impl = "onednn"}).executable->plan();
  REQUIRE(slow.steps.at(0).kernel.starts_with("ref"));
  REQUIRE(slow.warnings.size() == 1);
  CHECK_THAT(slow.warnings[0], ContainsSubstring("reference kernel (ref:any) for this sum"));
  CHECK(Loaded(params).executable->plan().warnings.empty());
}

TEST_CASE("each supplier offers these cases, and is right in them") {
  const std::string functions =
      "copy neg abs relu sigmoid hardswish gelu silu reciprocal log log10 log1p log2 exp expm1 erf erfc cos sin tan "
      "acos asin cosh sinh atan tanh sqrt rsqrt ceil floor add sub mul div minimum maximum pow where trunc relu6 "
      "hardsigmoid leaky_relu elu softplus mish gelu_tanh";
  const std::string windows =
      "matmul linear conv2d conv1d conv3d conv_transpose1d conv_transpose2d conv_transpose3d maxpool2d maxpool1d "
      "maxpool3d avgpool2d avgpool1d avgpool3d global_avgpool ";
  for (const auto& [pass, convolutions] :
       {std::pair("forward", "conv2d? conv3d"), {"backward", "conv_transpose2d conv_transpose3d"}}) {
    CHECK(kinds_done_by("simd", pass) ==
          "matmul linear " + std::string(convolutions) +
              " "
              "global_avgpool batchnorm groupnorm layernorm rmsnorm softmax cross_entropy attention embedding rope sum "
              "mean "
              "amax reshape permute concat slice pad interpolate clamp cast expr graph model " +
              functions);
  }
  CHECK(kinds_done_by("libm", "forward") == "reshape permute concat slice clamp cast expr graph " + functions);
  CHECK(
      kinds_done_by("onednn", "forward") ==
      windows +
          "batchnorm layernorm rmsnorm softmax sum mean amax reshape permute concat slice clamp cast expr? graph model "
          "copy neg abs relu sigmoid hardswish gelu silu reciprocal log exp tanh sqrt rsqrt add sub mul div minimum "
          "maximum relu6 hardsigmoid leaky_relu elu softplus mish gelu_tanh");
  CHECK(
      kinds_done_by("onednn", "backward") ==
      windows +
          "batchnorm layernorm softmax sum mean amax reshape permute concat cast expr? graph? model copy neg abs relu "
          "sigmoid hardswish gelu silu log exp tanh sqrt add sub mul relu6 hardsigmoid elu softplus mish gelu_tanh");
}

TEST_CASE("a named supplier must do some of the case's own work, and those that stand in for it are named") {
  const auto warnings_of = [](const char* keys, const char* impl) {
    return Loaded(case_params(keys), {.impl = impl}).executable->plan().warnings;
  };
  CHECK_THROWS_WITH(warnings_of(R"({"op": "maxpool1d", "shape": [2, 3, 4], "kernel": [2], "pass": "train"})", "simd"),
                    "`impl: simd` has no kernel for maxpool1d; use `impl: auto`");
  const char* network =
      R"({"graph": {"inputs": {"x": [2, 3]}, "nodes": [{"op": "linear", "features": 2}, {"op": "cross_entropy"}]}})";
  CHECK(warnings_of(network, "onednn") ==
        std::vector<std::string>{"`impl: onednn` lacks some ops, so the time includes simd for cross_entropy"});
  CHECK(warnings_of(network, "auto").empty());
}

TEST_CASE("elementwise work between convolutions keeps their layout") {
  const Loaded loaded(case_params(R"({"pass": "train", "graph": {"inputs": {"x": [2, 32, 8, 8]}, "nodes": [
      {"op": "conv2d", "filters": 32, "kernel": [3, 3], "name": "first"}, {"op": "erf", "name": "between"},
      {"op": "conv2d", "filters": 32, "kernel": [3, 3]}]}})"));
  const std::vector<Step>& steps = loaded.executable->plan().steps;
  const auto gradients = std::ranges::find_if(steps, [&](const Step& step) {
    return !step.nodes.empty() && loaded.graph.nodes[step.nodes[0]].forward != kNone;
  });
  for (const Step& step : std::span(steps.begin(), gradients))
    CHECK((step.label != "reorder first" && step.label != "reorder between"));
}

TEST_CASE("a cast to less and back rounds, though all around it is fused") {
  Loaded loaded(case_params(R"({"graph": {"inputs": {"x": [99]}, "nodes": [
      {"expr": "x * 400"}, {"op": "cast", "to": "bf16"}, {"op": "cast", "to": "f32"}, {"op": "neg"}]}})"));
  CHECK(loaded.check() == "ok");
  CHECK(loaded.kernels() == 2);
  CHECK(std::ranges::all_of(loaded.output(), [](float value) { return round_to(DType::bf16, value) == value; }));
}

TEST_CASE("an input that broadcasts is repeated inside the kernel that reads it") {
  Loaded loaded(case_params(
      R"({"expr": "x * scale + bias", "shape": [64, 1000], "inputs": {"scale": [64, 1], "bias": [1000]}})"));
  CHECK(loaded.check() == "ok");
  CHECK(loaded.kernels() == 1);
  CHECK(loaded.executable->plan().host_bytes < 2.1 * 64 * 1000 * sizeof(float));
}

TEST_CASE("kernels are right where their work spans chunks, blocks and threads") {
  const std::string keys = GENERATE(
      R"({"op": "batchnorm", "shape": [3, 7, 61, 53]})",
      R"({"op": "batchnorm", "shape": [3, 7, 61, 53], "layout": "nchw"})", R"({"op": "batchnorm", "shape": [70, 700]})",
      R"({"op": "layernorm", "shape": [67, 1001]})", R"({"op": "rmsnorm", "shape": [1, 70001]})",
      R"({"op": "cross_entropy", "shape": [67, 1001]})", R"({"op": "softmax", "shape": [301, 203], "axis": 0})",
      R"({"op": "sum", "shape": [100003]})", R"({"op": "mean", "shape": [9, 9001], "axes": [0]})",
      R"({"op": "amax", "shape": [11, 13, 501], "axes": [0, 2]})",
      R"({"op": "attention", "batch": 1, "heads": 6, "kv_heads": 3, "seq": 131, "kv_seq": 150, "head_dim": 9, "causal": true})",
      R"({"op": "attention", "batch": 2, "heads": 10, "kv_heads": 1, "seq": 13, "kv_seq": 20, "head_dim": 8, "causal": true})");
  const std::string more = GENERATE(R"({"pass": "forward"})", R"({"pass": "backward"})");
  INFO(keys << more);
  CHECK(Loaded(case_params(keys, more), {.threads = 3}).check() == "ok");
}

TEST_CASE("ResNet is right, and inference leaves one kernel for each convolution") {
  const std::string layout = GENERATE("nhwc", "nchw");
  const Params params =
      case_params(R"({"model": "resnet18", "batch": 2, "image": 33, "classes": 10})").with("layout", layout);
  Loaded fused(params);
  CHECK(fused.check() == "ok");
  CHECK(fused.kernels() == 20 + 4);  // and maxpool, avgpool, flatten, fc
  CHECK(cpu::compile(fused.graph, {.fuse = false})->plan().steps.size() >= fused.graph.nodes.size());
}

TEST_CASE("training on one batch is right and drives the loss down") {
  Loaded training(case_params(R"({"model": "resnet18", "batch": 4, "image": 32, "classes": 10, "pass": "train"})"));
  REQUIRE(training.check() == "ok");
  const float first = training.output()[0];
  training.executable->run(8);
  CHECK(training.output()[0] < first / 4);
  training.executable->load(training.values);
  training.executable->run(1);
  CHECK(training.output()[0] == first);
}

TEST_CASE("an iteration leaves its inputs as they were") {
  for (const std::string& keys : test::op_cases()) {
    for (const char* more : {R"({"pass": "forward"})", R"({"pass": "backward"})"}) {
      INFO(keys << more);
      Loaded loaded(case_params(keys, more));
      for (size_t step = 0; step < loaded.executable->plan().steps.size(); ++step)
        loaded.executable->stepper()->run_step(step);
      const std::vector<float> first = loaded.output();
      loaded.executable->run(2);
      CHECK(loaded.output() == first);
    }
  }
}

TEST_CASE("a fused expression needs no temporary") {
  const Graph graph =
      build_workload(case_params(R"x({"expr": "sigmoid(x) * tanh(x) + 1", "shape": [1024, 1024]})x")).graph;
  const auto fused = cpu::compile(graph, {});
  CHECK(fused->plan().steps.size() == 1);
  CHECK(fused->plan().host_bytes == 2 * 4 * 1024 * 1024);
  CHECK(cpu::compile(graph, {.fuse = false})->plan().steps.size() == 4);
}

TEST_CASE("what the CPU cannot do is declined with the reason") {
  const auto compile = [](const char* more, const char* impl) {
    const Graph graph =
        build_workload(case_params(R"({"op": "matmul", "m": 2, "n": 2, "k": 2, "batch": 1})", more)).graph;
    cpu::compile(graph, {.impl = impl});
  };
  CHECK_THROWS_AS(compile(R"({"dtype": "bf16"})", "simd"), Unsupported);
  CHECK_THROWS_WITH(compile("{}", "libm"), ContainsSubstring("`impl: libm` has no kernel for matmul"));
  CHECK_THROWS_WITH(compile("{}", "cudnn"), ContainsSubstring("not for the CPU"));
  CHECK_THROWS_WITH(compile(R"({"dtype": "tf32"})", "auto"), ContainsSubstring("no tf32"));
}
