// Graphs, data and saved tensors through the real program.
#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "base/npy.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"

using namespace tbench;
using Catch::Matchers::ContainsSubstring;

namespace {

test::CliRun run_briefly(const std::string& keys, std::vector<std::string> flags = {}) {
  const std::string quick = "defaults: {threads: 1, method: plain, iterations: 3, warmup: 0, max_error: off}\n";
  return test::run_suite_text(quick + "cases:\n  - {" + keys + "}\n", std::move(flags));
}

std::vector<float> saved_floats(const std::filesystem::path& file) {
  const MappedNpy mapped(file);
  std::vector<float> values(element_count(mapped.array().shape));
  for (size_t index = 0; index < values.size(); ++index) values[index] = mapped.array().at(index);
  return values;
}

constexpr std::string_view kBlock =
    "graph: {inputs: {x: 1x4x6x6}, nodes: [{name: first, op: relu}, "
    "{name: conv, op: conv2d, filters: 2, kernel: 3}, {name: last, op: relu}]}";

}  // namespace

TEST_CASE("a part is fed by the nodes before it, and only it is placed and counted") {
  const test::ScratchFolder folder;
  const test::CliRun run =
      run_briefly(fmt::format("{}, part: conv..last, feed: copy", kBlock), {"--save-tensors", folder.path()});
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK(run.result()["parameters"] == 72);
  CHECK(run.result()["output_shapes"] == Json::parse("[[1, 2, 4, 4]]"));
  const Json& placement = run.result()["placement"];
  REQUIRE(placement.size() == 3);
  CHECK(placement[0]["node"] == "copy first");
  CHECK(placement[1]["node"] == "conv");
  CHECK(placement[1]["group"] == placement[2]["group"]);
  const std::vector<float> fed = saved_floats(folder.path() / "0/in0.npy");
  CHECK(std::ranges::min(fed) == 0);
  CHECK(std::ranges::max(fed) > 0);
}

TEST_CASE("data comes from its file, and stays out of the results") {
  const test::ScratchFolder folder;
  std::vector<float> rows(40000);
  std::iota(rows.begin(), rows.end(), 0);
  write_npy(folder.path() / "x.npy", HostTensor(DType::f32, {10000, 4}, rows));
  const std::string data = fmt::format("data: {{x: '{}'}}", (folder.path() / "x.npy").string());
  const test::CliRun run = run_briefly("op: neg, shape: 2x4, cache: cold, " + data, {"--save-tensors", folder.path()});
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK(saved_floats(folder.path() / "0/out0.npy") == std::vector<float>{0, -1, -2, -3, -4, -5, -6, -7});
  CHECK(run.json.dump().size() < 20000);

  const test::CliRun misfit = run_briefly("op: neg, shape: 2x5, " + data);
  CHECK(misfit.code == 2);
  CHECK_THAT(misfit.err, ContainsSubstring("holds 10000x4, which does not fit the 2x5"));
}

TEST_CASE("each iteration takes the next batch") {
  const test::ScratchFolder folder;
  write_npy(folder.path() / "labels.npy", HostTensor(DType::f32, {6}, std::vector<float>{0, 1, 2, 0, 1, 7}));
  const std::string keys = fmt::format("op: cross_entropy, shape: 2x3, repeats: 1, data: {{labels: '{}'}}",
                                       (folder.path() / "labels.npy").string());
  CHECK(run_briefly(keys + ", iterations: 2").code == 0);
  CHECK_THAT(run_briefly(keys + ", iterations: 3").out, ContainsSubstring("holds the label 7"));
}

TEST_CASE("a profile covers every kernel, and its trace has an event for each") {
  const test::ScratchFolder folder;
  const test::CliRun run = run_briefly(std::string(kBlock), {"--trace", folder.path() / "trace.json"});
  INFO(run.text());
  const Json& profile = run.result()["profile"];
  REQUIRE(profile.size() == 2);
  CHECK(profile[1]["node"] == "conv+last");
  CHECK(profile[0]["share"].get<double>() + profile[1]["share"].get<double>() == Catch::Approx(1));
  const Json events = Json::parse(test::file_text(folder.path() / "trace.json"))["traceEvents"];
  REQUIRE(events.size() == 3);
  CHECK(std::llround(1000 * (events[2]["ts"].get<double>() - events[1]["dur"].get<double>())) == 1);
}

TEST_CASE("training that diverges is an error, and training that runs long does not diverge") {
  const std::string keys = "op: linear, shape: 4x8, features: 8, pass: train";
  CHECK(run_briefly(keys + ", iterations: 500").code == 0);
  // 201 steps in all, so that the last one starts from fresh weights.
  const test::CliRun wild = run_briefly(keys + ", iterations: 67, learning_rate: 1000, check: false");
  CHECK(wild.code == 3);
  CHECK_THAT(wild.out, ContainsSubstring("lower `learning_rate`"));
}

TEST_CASE("a case that is too large for the machine is an error before it allocates") {
  const test::CliRun run = run_briefly("op: relu, shape: [1000000x1000000x100, 8x8]");
  INFO(run.text());
  CHECK(run.code == 3);
  CHECK_THAT(run.result(0)["reason"].get<std::string>(), ContainsSubstring("needs") && ContainsSubstring("available"));
  CHECK(run.result(1)["status"] == "pass");
}

TEST_CASE("saved tensors replace all of an earlier case's") {
  const test::ScratchFolder folder;
  CHECK(run_briefly("op: add, shape: 8", {"--save-tensors", folder.path()}).code == 0);
  CHECK(std::filesystem::exists(folder.path() / "0/in1.npy"));
  CHECK(run_briefly("op: relu, shape: 8", {"--save-tensors", folder.path()}).code == 0);
  CHECK(!std::filesystem::exists(folder.path() / "0/in1.npy"));
}

TEST_CASE("saved tensors never replace the run's own data") {
  const test::ScratchFolder folder;
  CHECK(run_briefly("op: relu, shape: 8x8", {"--save-tensors", folder.path()}).code == 0);
  const auto data = folder.path() / "0/in0.npy";
  const test::CliRun run = run_briefly(fmt::format("op: relu, shape: 4x8, data: {{x: '{}'}}", data.string()),
                                       {"--save-tensors", folder.path()});
  CHECK(run.code == 2);
  CHECK_THAT(run.err, ContainsSubstring("in0.npy, an input of this run"));
  CHECK(saved_floats(data).size() == 64);
}

TEST_CASE("versus compares a whole image model with a part of it by the iteration") {
  const test::CliRun run = run_briefly(
      "model: resnet18, image: 32, batch: 4, each: [{part: layer4}, {name: whole}], versus: {part: layer4}, "
      "check: false, repeats: 1, iterations: 1");
  INFO(run.text());
  const double whole_microseconds = 4e6 / run.result(1)["average"].get<double>();
  CHECK(run.result(1)["speedup"]["ratio"].get<double>() ==
        Catch::Approx(run.result(0)["average"].get<double>() / whole_microseconds));
  CHECK_THAT(run.result(1)["warnings"].dump(), ContainsSubstring("interval means nothing"));
}

TEST_CASE("versus keeps a fixed count, and compares image models by the image") {
  const test::CliRun run = run_briefly(
      "model: resnet18, image: 32, batch: [1, 3], versus: {batch: 1}, check: false, repeats: 1, iterations: 1");
  INFO(run.text());
  CHECK(run.result(1)["iterations"] == 1);
  const double ratio = run.result(1)["average"].get<double>() / run.result(0)["average"].get<double>();
  CHECK(run.result(1)["speedup"]["ratio"].get<double>() == Catch::Approx(ratio));
}

#ifdef __x86_64__
TEST_CASE("isa limits oneDNN and the SIMD kernels alike") {
  const test::CliRun run =
      run_briefly("isa: sse41, each: [{op: softmax, shape: 9x9}, {op: relu, shape: 9x9, impl: onednn}]");
  INFO(run.text());
  CHECK(run.result(0)["placement"][0]["kernel"] == "simd:sse2");
  CHECK(run.result(1)["placement"][0]["kernel"] == "jit:sse41");
}
#endif

TEST_CASE("integers and booleans keep their type, from a file to the saved tensors") {
  const test::ScratchFolder folder;
  HostTensor large(DType::i64, {2});
  large.set(0, 0x1p40 + 1);
  large.set(1, -3);
  write_npy(folder.path() / "x.npy", large);
  const std::string data = fmt::format("data: {{x: '{}'}}", (folder.path() / "x.npy").string());
  const auto saved = [&](const std::string& keys, const char* file) {
    REQUIRE(run_briefly(keys, {"--save-tensors", folder.path()}).code == 0);
    const MappedNpy mapped(folder.path() / "0" / file);
    return fmt::format("{} {:.0f}", mapped.array().native_code, mapped.array().at(0));
  };
  CHECK(saved("expr: x + 2, shape: 2, dtype: i64, " + data, "out0.npy") == "i8 1099511627779");
  CHECK(saved("expr: x > 1099511627776, shape: 2, dtype: i64, " + data, "out0.npy") == "b1 1");
  CHECK(saved("op: cross_entropy, shape: 2x1", "in1.npy") == "i4 0");
  CHECK_THAT(run_briefly("op: neg, shape: 2, dtype: i32, " + data).out,
             ContainsSubstring("holds 1099511627777, and 'x' is i32"));
  CHECK_THAT(run_briefly("op: embedding, shape: 2, vocabulary: 9, features: 1, data: {ids: '" +
                         (folder.path() / "x.npy").string() + "'}")
                 .out,
             ContainsSubstring("holds the index 1099511627777, and the rows are 0 to 8"));
}

TEST_CASE("keys and functions that version 1 lacked change nothing in its suites") {
  const test::CliRun run = test::run_suite_text(R"(
defaults: {threads: 1, method: plain, iterations: 1, repeats: 1, dilation: 2, inputs: 3}
cases:
  - {op: maxpool2d, shape: 1x1x4x4, kernel: 2}
  - {expr: where * clamp, shape: 4}
  - {op: conv2d, shape: 1x1x4x4, filters: 1, kernel: 2}
  - {op: concat, shape: 4}
)");
  INFO(run.text());
  REQUIRE(run.code == 0);
  CHECK(run.json["cases"][0]["id"] == "maxpool2d/kernel=2x2/shape=1x1x4x4/threads=1");
  CHECK(run.json["cases"][0]["output_shapes"] == Json::parse("[[1, 1, 2, 2]]"));
}

#ifdef __x86_64__
TEST_CASE("oneDNN's logarithm is right where the CPU has no fused multiply-add") {
  for (const char* isa : {"sse41", "avx"})
    CHECK(run_briefly(fmt::format("op: log, shape: 300x300, impl: onednn, isa: {}", isa)).result()["check"]["status"] ==
          "ok");
}
#endif

TEST_CASE(
    "a label or index that a graph computes is an error where it is out of range, and is seeded where it can be") {
  const auto run_with = [](const char* expression, const char* node, const char* more = "") {
    return run_briefly(
        fmt::format("graph: {{inputs: {{x: 4x4, i: {{shape: 4, dtype: i32}}, m: {{shape: 4, dtype: bool}}}}, nodes: ["
                    "{{op: neg}}, {{op: logical_not, in: m}}, {{name: a, expr: '{}'}}, {}]}}{}",
                    expression, node, more));
  };
  const char* loss = "{op: cross_entropy, in: [x, a]}";
  CHECK(run_with("where(m, i, -100)", loss, ", pass: backward").code == 0);
  CHECK_THAT(run_with("i + 100000000", loss, ", pass: backward").out, ContainsSubstring("is not among its 4 classes"));
  CHECK_THAT(run_with("i + 100000000", "{op: embedding, vocabulary: 5, features: 4}").out,
             ContainsSubstring("is not among its 5 rows"));
}
