#include "capture/capture.hpp"

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <random>

#include "base/error.hpp"
#include "capture/pytorch/operators.hpp"
#include "suite/suite.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"
#include "workloads/workload.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string sample(const char* name) { return file_text(source_folder() / "tests/fuzz/seeds/capture" / name); }

struct Imported {
  explicit Imported(std::string_view content, std::string_view kind = "") {
    const ScratchFolder folder;
    capture::Inventory inventory;
    capture::read_recording(folder.write("input", content), kind, inventory);
    text = inventory.suite_text("made", {});
    if (inventory.has_cases()) cases = load_suite({{folder.write("suite.yaml", text)}}).cases;
    for (const Case& one : cases) counts += fmt::format("{} {}\n", one.params.integer("count"), one.id);
  }

  Shape output(size_t index = 0) const {
    const Graph graph = build_workload(cases.at(index).params).graph;
    return graph.tensors[graph.outputs.front()].shape;
  }

  std::string text;
  std::vector<Case> cases;
  std::string counts;
};

/// The same lines as `Imported::counts`, of cases that are written by hand.
std::string counts_of(const std::vector<std::string>& cases) {
  std::string text;
  for (const Case& one : load_suite({.cases = cases}).cases)
    text += fmt::format("{} {}\n", one.params.has("count") ? one.params.integer("count") : 1, one.id);
  return text;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != text.npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

TEST_CASE("a log of oneDNN 3 becomes cases, with each reorder in the call that it served") {
  const Imported log(sample("version-3.log"));
  CHECK(log.counts ==
        counts_of({"{op: conv2d, shape: 2x16x8x8, filters: 32, kernel: 3, stride: 2, padding: 1, layout: nchw}",
                   "{op: matmul, batch: 3, m: 4, k: 8, n: 5, transpose_b: true, dtype: bf16, count: 2}"}));
  CHECK_THAT(log.text, ContainsSubstring("covering 90.0% of the recorded time (9.000 ms of 10.00 ms)") &&
                           ContainsSubstring("1.000 ms of reorders") && ContainsSubstring("lrn (10.0% in 1 call)"));
}

TEST_CASE("a log of oneDNN 2 becomes cases, whatever its kinds of call") {
  CHECK(Imported(sample("version-2.log")).counts ==
        counts_of({R"({graph: {inputs: {x: 1x4x5x5, x1: 1x6x5x5}, nodes: [
                      {op: conv2d, filters: 6, kernel: 3, padding: 1, groups: 2, bias: true, name: n1},
                      {op: add, in: [n1, x1]}, {op: relu}]}})",
                   "{op: avgpool2d, shape: 1x4x6x6, kernel: 2, count_include_pad: false, layout: nchw}",
                   "{op: linear, shape: 4x8, features: 3, bias: false, pass: backward}",
                   "{op: batchnorm, shape: 1x8x3x3}", "{op: leaky_relu, shape: 4x9, negative_slope: 0.25}",
                   "{expr: x * y, inputs: {x: 4x7, y: 1x7}}", "{op: softmax, shape: 2x3x4, axis: 1}",
                   "{op: permute, shape: 5x6x7, axes: [0, 2, 1]}"}));
}

TEST_CASE("a log's fields are where its template says") {
  const Imported log(
      "onednn_verbose,primitive,info,template:timestamp,operation,engine,problem_desc,primitive,exec_time,prop_kind,"
      "memory_descriptors,attributes,auxiliary,backend\n"
      "onednn_verbose,16.5,primitive,exec,cpu,4x8:8x2,matmul,3,undef,src_f32:a:blocked:ab::f0,,,x\n"
      "onednn_verbose,16.6,primitive,exec,cpu,4x8:8x2,mat\n");
  CHECK(log.counts == counts_of({"{op: matmul, m: 4, k: 8, n: 2}"}));
  CHECK_THAT(log.text, ContainsSubstring("3.000 ms of 3.000 ms") && ContainsSubstring("damaged lines (1 call)"));
}

TEST_CASE("a log reads the same however it was saved") {
  const std::string log = sample("version-3.log");
  std::string wide = "\xff\xfe";
  for (const char c : log) wide += {c, '\0'};
  const std::string saved = GENERATE_COPY(wide, "\xef\xbb\xbf" + replaced(log, "\n", "\r\n"), replaced(log, "\n", "\r"),
                                          replaced(log, ",0.", ",0,"), std::string(3'000'000, '=') + "\n" + log);
  CHECK(Imported(saved).text == Imported(log).text);
}

TEST_CASE("a batch file gives a case for each combination of its options") {
  const Imported batch(sample("batch.txt"));
  CHECK_THAT(batch.text, ContainsSubstring("Nothing was left out") && ContainsSubstring("name: \"net:first_2\"") &&
                             ContainsSubstring("x: 4x4x6x6, x1: 1x8x1x1") &&
                             ContainsSubstring("dtype: bf16, count: 3}") &&
                             ContainsSubstring("a `pad` node does it: ic2_iw5ow8kw2sw1pw3"));
  CHECK(batch.cases.size() == 14);
  CHECK_THAT(batch.counts,
             ContainsSubstring(
                 counts_of({"{op: conv1d, shape: 1x4x9, filters: 4, kernel: 2, stride: 2, groups: 2, pass: backward}",
                            "{op: conv_transpose2d, shape: 2x2x4x4, filters: 3, kernel: 3, stride: 2, padding: 1, "
                            "output_padding: 1}"})) &&
                 ContainsSubstring(counts_of({"{op: matmul, m: 4, k: 8, n: 2, transpose_b: true}"})));
}

TEST_CASE("a batch file reads the files that it names, but not itself") {
  const ScratchFolder folder;
  folder.write("lists/shapes", "ic2oc2_iw4kw1n\"a\"\nic2oc2iw4ow4kw1sw1pw0nb*4\n");
  const auto batch = folder.write("lists/all", "--conv --mb=3 --batch=shapes");
  const CliRun run = tbench_cli({"import", batch});
  CHECK_THAT(run.out, ContainsSubstring("{name: a, op: conv1d, shape: 3x2x4, filters: 2, kernel: 1, count: 5}"));
  folder.write("lists/shapes", "\n--batch=../lists/all");
  CHECK_THAT(tbench_cli({"import", batch}).err,
             ContainsSubstring("shapes:2: ") && ContainsSubstring("includes itself"));
}

TEST_CASE("any window has the output's size that its problem states") {
  std::mt19937 random(5);  // a failure must be repeatable
  const auto pick = [&](int least, int most) { return std::uniform_int_distribution(least, most)(random); };
  for (int round = 0; round < 600; ++round) {
    const char* kind = std::array{"conv", "deconv", "pool"}[round % 3];
    const int output = pick(6, 12);
    const std::string problem = fmt::format("mb1ic2{}_iw{}ow{}kw{}sw{}dw{}pw{}", round % 3 == 2 ? "" : "oc2",
                                            pick(8, 14), output, pick(1, 4), pick(1, 3), pick(0, 2), pick(-1, 3));
    const Imported list(problem, kind);
    CAPTURE(kind, list.text);
    CHECK(list.output() == Shape{1, 2, output});
  }
}

TEST_CASE("of a trace's nested operators, the outermost that has a case counts") {
  const Imported trace(sample("trace.json"));
  CHECK(
      trace.counts ==
      counts_of({"{op: conv2d, shape: 1x3x8x8, filters: 4, kernel: 3, stride: 2, padding: 1, bias: true, layout: nchw}",
                 "{op: relu, shape: 1x4x4x4, count: 2}",
                 "{op: matmul, batch: 3, m: 4, k: 8, n: 5, transpose_b: true, dtype: bf16}"}));
  CHECK_THAT(trace.text,
             ContainsSubstring("(850.0 us of 1.000 ms)") && ContainsSubstring("outer operators (15.0% in 2 calls)"));
}

TEST_CASE("under autocast the call in the lower precision counts") {
  const Imported trace(replaced(sample("trace.json"), "\"traceEvents\": [", R"("traceEvents": [
      {"ph": "X", "cat": "cpu_op", "name": "aten::bmm", "pid": 1, "tid": 1, "ts": 705, "dur": 90, "args": {
       "Concrete Inputs": ["", ""], "Input type": ["float", "float"], "Input Dims": [[3, 4, 8], [3, 8, 5]]}},)"));
  CHECK(trace.counts == Imported(sample("trace.json")).counts);
}

TEST_CASE("a trace of a GPU is weighed by its kernels") {
  const Imported trace(replaced(sample("trace.json"), "\"traceEvents\": [", R"("traceEvents": [
      {"ph": "X", "cat": "kernel", "name": "a", "ts": 9000, "dur": 30, "args": {"External id": 4}},
      {"ph": "X", "cat": "kernel", "name": "b", "ts": 9100, "dur": 10, "args": {"External id": 6}},)"));
  CHECK(trace.cases.front().id == "relu/shape=1x4x4x4");
  CHECK_THAT(trace.text, ContainsSubstring("covering 75.0%") && ContainsSubstring("--device cuda"));
}

TEST_CASE("PyTorch's operators become the cases that do their work") {
  const auto [name, dims, values, expected] = GENERATE(table<const char*, const char*, const char*, const char*>({
      {"convolution_backward", "[[1,4,6,6],[1,3,8,8],[4,3,3,3]]",
       R"(["","","","[4]","[1, 1]","[0, 0]","[1, 1]","False","[0, 0]","1","[True, True, True]"])",
       "{op: conv2d, shape: 1x3x8x8, filters: 4, kernel: 3, bias: true, layout: nchw, pass: backward}"},
      {"convolution", "[[1,4,5],[4,3,2],[]]", R"(["","","","[2]","[0]","[1]","True","[1]","2"])",
       "{op: conv_transpose1d, shape: 1x4x5, filters: 6, kernel: 2, stride: 2, output_padding: 1, groups: 2, layout: "
       "nchw}"},
      {"max_pool2d", "[[1,2,9,9]]", R"(["","[3, 3]","[2, 2]","[1, 1]","[1, 1]","True"])",
       "{op: maxpool2d, shape: 1x2x9x9, kernel: 3, stride: 2, padding: 1, ceil_mode: true, layout: nchw}"},
      {"adaptive_avg_pool2d", "[[1,2,8,4]]", R"(["","[2, 2]"])",
       "{op: avgpool2d, shape: 1x2x8x4, kernel: 4x2, layout: nchw}"},
      {"linear", "[[2,3,8],[5,8],[]]", "[]", "{op: linear, shape: 2x3x8, features: 5, bias: false}"},
      {"layer_norm", "[[2,3,8]]", R"(["","[3, 8]"])", "{op: layernorm, shape: 2x24}"},
      {"scaled_dot_product_attention", "[[2,4,3,8],[2,2,5,8],[2,2,5,8],[]]", R"(["","","","","0.","True"])",
       "{op: attention, batch: 2, heads: 4, kv_heads: 2, seq: 3, kv_seq: 5, head_dim: 8, causal: true}"},
      {"hardtanh_", "[[8]]", R"(["","0.","6."])", "{op: clamp, shape: 8, min: 0, max: 6}"},
      {"mul", "[[2,8],[]]", "[]", "{expr: x * y, inputs: {x: 2x8, y: 1}}"},
      {"mean", "[[2,8,4]]", R"(["","[-1]"])", "{op: mean, shape: 2x8x4, axes: [2]}"},
      {"cat", "[[[2,8],[2,8],[2,8]],[]]", R"(["","1"])", "{op: concat, shape: 2x8, inputs: 3, axis: 1}"},
  }));
  const Json lists{{"Input Dims", Json::parse(dims)},
                   {"Concrete Inputs", Json::parse(values)},
                   {"Input type", std::vector<std::string>(3, "float")}};
  CHECK(counts_of({capture::case_of_operator(fmt::format("aten::{}", name), lists).dump()}) == counts_of({expected}));
}

TEST_CASE("a packed trace gives the same suite, which runs") {
  const ScratchFolder folder;
  const std::string file = folder.write("made.json", replaced(sample("trace.json"), "c10::BFloat16", "float"));
  const CliRun plain = tbench_cli({"import", file});
  REQUIRE(run_process({.arguments = {"gzip", file}}).exit.ok());
  const CliRun packed = tbench_cli({"import", file + ".gz"});
  CHECK(replaced(packed.out, ".json.gz", ".json") == plain.out);
  CHECK_THAT(packed.err, ContainsSubstring("3 cases for 4 calls"));
  const CliRun run = run_suite_text(packed.out, {"--set=iterations=1", "--set=method=plain", "--max-error=off"});
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK(run.json["total"] > 0);

  std::filesystem::resize_file(file + ".gz", 300);
  CHECK_THAT(tbench_cli({"import", file + ".gz"}).err, ContainsSubstring("damaged or cut short"));
}

TEST_CASE("what cannot be imported is refused with its cause") {
  const auto [content, cause] = GENERATE(table<std::string, const char*>({
      {" \n", "it is empty"},
      {"mb1ic2oc2_iw4kw1", "--kind"},
      {"--conv\nmb1ic2oc2_iw4kw1\nmb1ic2oc2_iw4kv1", "input:3: "},
      {"--conv mb1ic2_iw4kw1", "it has no `oc`"},
      {"--rnn l1t1mb2sic8", "l1t1mb2sic8 (1 call): tbench has no such op"},
      {"onednn_verbose,v1,info,oneDNN v3.7.1", "ONEDNN_VERBOSE=1"},
      {sample("trace.json").substr(0, 900), "cut short"},
      {replaced(sample("trace.json"), "Input Dims", "Other"), "record_shapes=True"},
      {R"({"traceEvents": [], "a": )" + std::string(1000, '['), "nested"},
  }));
  const ScratchFolder folder;
  const CliRun run = tbench_cli({"import", folder.write("input", content)});
  CHECK(run.code == 2);
  CHECK(run.out.empty());
  CHECK_THAT(run.err, ContainsSubstring(cause));
}

}  // namespace
}  // namespace tbench::test
