#include <fmt/format.h>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <locale>
#include <nlohmann/json.hpp>

#include "suite/loading.hpp"

using namespace tbench;
using namespace tbench::test;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Refusal {
  std::string input;
  Texts says;
};

void check_refusal(const std::string& message, const Refusal& expected) {
  INFO(expected.input.substr(0, 300));
  for (const std::string& words : expected.says) CHECK_THAT(message, ContainsSubstring(words));
}

std::string repeated(std::string_view text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string all;
  for (const char c : text) all += c == from ? std::string(to) : std::string(1, c);
  return all;
}

std::string bytes_of(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

}  // namespace

TEST_CASE("a value is read as people mean it") {
  const std::tuple<const char*, const char*, Json> rows[] = {
      {"k", "0100", 100},
      {"k", "1_024", 1024},
      {"k", "1e3", 1000},
      {"k", "'64'", 64},
      {"k", "64.0", 64},
      {"dtype", "FP16", "f16"},
      {"dtype", "half", "f16"},
      {"dtype", "torch.bfloat16", "bf16"},
      {"isa", "SSE4.1", "sse41"},
      {"isa", "AVX-512", "avx512"},
      {"layout", "channels_first", "nchw"},
      {"device", "GPU:01", "cuda:1"},
      {"fuse", "No", false},
      {"max_error", "5 %", 0.05},
      {"max_error", "0.7%", 0.007},
      {"max_error", "0.05", 0.05},
      {"max_error", "OFF", nullptr},
      {"timeout", "15 min", 900},
      {"time", "250us", 0.00025},
      {"patience", "0", 0},
      {"cpus", "[4, 0-2, 1]", {0, 1, 2, 4}},
      {"ranks", "GPUs", "gpus"},
      {"require", "{memory: 1.5GiB}", {{"memory", 1610612736}}},
      {"require", "{memory: 500GB}", {{"memory", 500'000'000'000}}},
      {"env", "{A: 010, CUDA_VISIBLE_DEVICES: 0,1}", {{"A", "010"}, {"CUDA_VISIBLE_DEVICES", "0,1"}}},
  };
  for (const auto& [key, written, value] : rows) {
    CAPTURE(key, written);
    const auto cases =
        cases_of(fmt::format("defaults: {{m: 8, n: 8, k: 8}}\ncases: [{{op: MatMul, {}: {}}}]", key, written));
    const Json read = cases.at(0).params.json().at(key);
    INFO(read.dump());
    CHECK((read == value));
  }
}

TEST_CASE("a shape has one meaning and one id, however it is written") {
  for (const char* shape : {"8x64", "8 x 64", "8X64", "8×64", "(8, 64)", "[8, 64]", "'8*64'", "[[8, 64]]"}) {
    CAPTURE(shape);
    CHECK(case_from(fmt::format("{{op: relu, shape: {}}}", shape)).id == "relu/shape=8x64");
    CHECK(case_from(fmt::format("op: relu\nshape: {}", shape)).params.integers("shape") == std::vector<int64_t>{8, 64});
  }
}

TEST_CASE("a bad case is refused with its place, its key and a remedy") {
  const std::string conv = "op: conv2D, shape: 1x4x8x8, ";
  const Refusal rows[] = {
      {conv + "kernel: 3, filtres: 64", {"--case:1:41:", "did you mean filters?"}},
      {conv + "filters: 4, kernel: [1, 3, 5]", {"kernel:", "[1x1, 3x3, 5x5]"}},
      {conv + "filters: 4, kernel: 3, stride: [1, 2]", {"stride:", "write 1x2", "[1x1, 2x2]"}},
      {conv + "filters: 4, kernel: [3, 3, 3]", {"kernel:", "3 sizes"}},
      {conv + "filters: 4, kernel: 3, groups: 3", {"--case:1:61: groups:"}},
      {conv + "filters: 4", {"kernel: conv2d needs this key"}},
      {"op: cnov2d, shape: 8", {"op:", "did you mean conv2d?"}},
      {"opp: relu, shape: 8", {"did you mean op?"}},
      {"shape: 8", {"nothing to run"}},
      {"op: relu, expr: x, shape: 8", {"expr:", "has `op` too"}},
      {"op: relu, shape: 8, filters: 4", {"filters: relu does not take this key"}},
      {"op: [softmax, permute], shape: 8x8, axis: 0", {"axes: permute needs this key"}},
      {"op: relu, shape:8", {"a space after the colon"}},
      {"model: resnet18, batch: -4", {"batch: -4 is too small"}},
      {"op: matmul, m: 0, n: 1, k: 1", {"m: 0 is too small"}},
      {"op: matmul, m: 1.5, n: 1, k: 1", {"m: \"1.5\" is not a whole number"}},
      {"op: matmul, m: , n: 1, k: 1", {"--case:1:14: m: has no value"}},
      {"op: matmul, m: [], n: 1, k: 1", {"m: the list is empty"}},
      {"op: matmul, m: 1,024, n: 1, k: 1", {"m: \"1,024\" has a comma"}},
      {"op: matmul, m: 99999999999999999999, n: 1, k: 1", {"m:", "too large"}},
      {"op: matmul, m: 4e12, n: 4e12, k: 4e12", {"m:", "use smaller sizes"}},
      {"op: relu, shape: 4294967296x4294967296", {"shape:", "use smaller sizes"}},
      {"op: relu, shape: 8x", {"shape:", "8x64"}},
      {"op: conv2d, shape: 1x3x8x8, out_channels: 4, kernel: 3", {"did you mean filters?"}},
      {"op: maxpool2d, shape: 1x3x8x8, kernel_size: 3", {"did you mean kernel?"}},
      {"op: linear, shape: 8, out_features: 4", {"did you mean features?"}},
      {"op: relu, shape: 8, num_threads: 1", {"did you mean threads?"}},
      {"op: relu, shape: 8, rtol: 0.1", {"did you mean tolerance?"}},
      {"op: softmax, shape: 8, dim: 0", {"did you mean axis?"}},
      {"op: sum, shape: 8, dim: 0", {"did you mean axes?"}},
      {"op: sum, shape: 8, axis: 0", {"did you mean axes?"}},
      {"model: resnet18, batch_size: 8", {"did you mean batch?"}},
      {"op: relu, shape: 1" + repeated("x1", 12), {"shape: 13 axes are past the limit of 12"}},
      {"graph: {inputs: {x: 1}, nodes: [{op: reshape, to: 1" + repeated("x1", 12) + "}]}", {"to: 13 axes"}},
      {"shape: 8, expr: x" + repeated("+x", 1025), {"expr:", "limit of 1024 operations"}},
      {"op: \uFF52elu, shape: 8", {"not ASCII"}},
      {"op: relu, shape: 8, max_error: 5", {"max_error:", "5% or 500%"}},
      {"op: relu, shape: 8, max_error: 0.5", {"max_error:", "0.5% or 50%"}},
      {"op: relu, shape: 8, max_error: 0,05", {"max_error:", "comma"}},
      {"op: relu, shape: 8, max_error: nan", {"max_error:", "not a percentage"}},
      {"op: relu, shape: 8, time: 100", {"time:", "needs a unit"}},
      {"op: relu, shape: 8, time: 1s, iterations: 5", {"iterations:", "keep one"}},
      {"op: relu, shape: 8, limit: {min: 5, max: 4}", {"limit: min is above max"}},
      {"op: relu, shape: 8, limit: 5", {"limit:", "min, max, p50"}},
      {"op: relu, shape: 8, learning_rate: 0.1", {"learning_rate:", "pass: train"}},
      {"op: relu, shape: 8, impl: ./libmine.so", {"impl:", "path/lib.so:symbol"}},
      {"op: relu, shape: 8, data: {x: absent.npy}", {"--case:1:32: data:", "absent.npy"}},
      {"op: relu, shape: ${TBENCH_UNSET}", {"shape:", "TBENCH_UNSET is not set"}},
      {"op: relu, shape: 8, max_regression: 5%", {"max_regression: needs `versus`"}},
      {"op: relu, shape: 8, versus: {fuse: false}", {"versus: no case has {fuse: false}"}},
      {"op: relu, shape: 8, versus: {fuse: true}", {"versus: no case differs"}},
      {"op: relu, shape: 8, versus: {fsue: true}", {"did you mean fuse?"}},
      {"command: date, each: [{env: {A: 1}, metric: {regex: (.), unit: ms}}, {env: {A: 2}, metric: {regex: (.), unit: "
       "s}}], "
       "versus: {env: {A: 1}, metric: {regex: (.), unit: ms}}",
       {"different units"}},
      {"op: relu, shape: 8, scope: [host, cluster], versus: {scope: host}", {"cannot be raced"}},
      {"model: resnet18, impl: 'libmine.so:f'", {"impl:", "but not a model"}},
      {"function: 'libmine.so:f'", {"function:", "names no Python function"}},
      {"function: 'mine.py:f', impl: torch", {"impl:", "its own implementation"}},
      {"function: 'mine.py:f', pass: train", {"pass:", "no weights"}},
      {"op: relu, shape: 8, reference: 'mine.py:f'", {"reference:", "does not take this key"}},
      {"op: relu, shape: 8, impl: torch, ranks: 2", {"ranks:", "one process"}},
      {"model: resnet18, part: layer9", {"--case:1:25: part:"}},
      {"expr: sigmoid(x) +, shape: 8", {"--case:1:8: expr:"}},
      {"expr: " + repeated("(", 70) + "x" + repeated(")", 70) + ", shape: 8", {"expr:", "limit of 64 levels"}},
      {"graph: {inputs: {x: 8}, nodes: [{op: relu}, {op: add, in: [x, y]}]}", {"--case:1:60: in:", "'y'"}},
      {"graph: {inputs: {x: 8}, nodes: [{op: linear, features: [4, 8]}]}", {"features: cannot be swept"}},
      {"graph: {inputs: {x: 8}, nodes: [{op: relu, shape: 8}]}", {"a relu node has no key \"shape\""}},
      {"command: date, metric: {regex: '[0-9]+'}", {"regex:", "has no group"}},
      {"command: date, metric: {regex: '(?<=a)(b)'}", {"regex:", "not a valid pattern"}},
      {"graph: {inputs: {x: 8}, nodes: [{op: relu, in: \"a\\e[2J\\nb\"}]}", {"'a?[2J?b'"}},
      {"command: date, method: quiet", {"method:", "plain"}},
      {"command: echo a, b", {"put that value in quotes"}},
  };
  for (const Refusal& row : rows) {
    const std::string message = refusal_of({.cases = {"{" + row.input + "}"}});
    check_refusal(message, row);
    CHECK_THAT(message, !ContainsSubstring("\n"));
  }
}

TEST_CASE("a bad file is refused with the cause") {
  std::string laughs = "x-0: &a0 [a, a, a, a, a, a, a, a, a, a]\n";
  for (int i = 1; i < 12; ++i)
    laughs += fmt::format("x-{0}: &a{0} [{1}a]\n", i, repeated(fmt::format("*a{}, ", i - 1), 10));
  const std::string sizes = "[" + repeated("1, ", 99) + "1]";
  const Refusal rows[] = {
      {"cases:\n  - op: relu\n    repeats: 3\n    shape: 8\n    repeats: 30\n",
       {"suite.yaml:5:5:", "line 3 and on line 5"}},
      {"cases:\n\t- op: relu\n", {"suite.yaml:2:1:", "a tab indents"}},
      {"cases:\n  - op: relu\n  \tshape: 8\n", {"suite.yaml:3:3:", "a tab indents"}},
      {"cases:\n\u00A0\u00A0- op: relu\n", {"suite.yaml:2:1:", "no-break space"}},
      {"name:\u00A0mine\n", {"suite.yaml:1:6:", "no-break space"}},
      {"```yaml\ncases: []\n```\n", {"Markdown fence"}},
      {"", {"the file is empty"}},
      {"# only this\n", {"the file is empty"}},
      {"name: none\n", {"there are no cases"}},
      {"cases: []\n", {"cases: there are none"}},
      {"- {op: relu, shape: 8}\n", {"holds a list", "cases:"}},
      {"case:\n  - {op: relu, shape: 8}\n", {"did you mean cases?"}},
      {"threads: 1\ncases: [{op: relu, shape: 8}]\n", {"threads:", "under `defaults`"}},
      {"defaults: {treads: 1}\ncases: [{op: relu, shape: 8}]\n", {"suite.yaml:1:12:", "did you mean threads?"}},
      {R"({"format": "tbench-results", "version": 1, "cases": [{"id": )", {"a results file"}},
      {"cases: [{op: relu, shape: 8}]\n---\ncases: []\n", {"suite.yaml:3:1:", "a second YAML document"}},
      {"cases: [{op: relu, shape: 8]\n", {"not valid YAML", "close each `{`"}},
      {"// mine\n{\"cases\": []}", {"suite.yaml:1:1:", "a comment starts with `#`"}},
      {",", {"not valid YAML"}},
      {"cases: [{name: gr\xF6\xDF"
       "e, op: relu, shape: 8}]",
       {"not UTF-8"}},
      {"\x7F"
       "ELF\x02\x01",
       {"is not text"}},
      {"cases: !include more.yaml", {"YAML tag"}},
      {"cases: &all [*all]", {"refers to itself"}},
      {"include: suite.yaml", {"suite.yaml:1:10: include:", "includes itself"}},
      {"include: [absent.yaml]", {"suite.yaml:1:11: include:", "absent.yaml"}},
      {laughs, {"limit of 64 MB"}},
      {"x-deep: " + repeated("[", 64) + repeated("]", 64), {"limit of 64 levels"}},
      {"x-deep: " + repeated("[", 1'000'000), {"limit of 64 levels"}},
      {std::string((16 << 20) + 1, '#'), {"limit of 16 MB"}},
      {fmt::format("cases: [{{op: matmul, m: {0}, n: {0}, k: {0}}}]", sizes), {"limit of 100,000 cases"}},
  };
  for (const Refusal& row : rows) check_refusal(refusal_of_file(row.input), row);

  const ScratchFolder folder;
  CHECK_THAT(refusal_of({{folder.path().string()}}), ContainsSubstring("this is a folder"));
  CHECK_THAT(refusal_of({{(folder.path() / "absent.yaml").string()}}), ContainsSubstring("no such file"));
  for (int i = 0; i < 40; ++i)
    folder.write(fmt::format("{}.yaml", i), fmt::format("include: [{0}.yaml, {0}.yaml]", i + 1));
  folder.write("40.yaml", "cases: [{op: relu, shape: 8}]");
  CHECK_THAT(refusal_of({{(folder.path() / "0.yaml").string()}}), ContainsSubstring("limit of 10,000 inclusions"));
}

TEST_CASE("all mistakes come in one go, each once and in the file's order") {
  const std::string message = refusal_of_file(
      "cases:\n"
      "  - {op: conv2d, shape: 8x8, filters: [1, 2, 3], kernel: 3, repeats: 0}\n"
      "  - {op: [relu, exp], shape: 8, dtype: f33}\n"
      "  - graph: {inputs: {x: 0}, nodes: [{op: linear}]}\n");
  size_t position = 0;
  for (const char* words :
       {"5 mistakes", ":2:25: shape:", ":2:70: repeats:", ":3:40: dtype:", ":4:25: inputs:", ":4:37: features:"}) {
    CAPTURE(message, words);
    position = message.find(words, position);
    REQUIRE(position != std::string::npos);
  }
}

TEST_CASE("a file gives the same cases however it was saved") {
  const std::string clean = "cases:\n  - name: größe 😀\n    command: |\n      echo 1\n      echo 2\n    repeats: 5\n";
  const std::u16string wide =
      u"cases:\r\n  - name: größe 😀\r\n    command: |\r\n      echo 1\r\n      echo 2\r\n    repeats: 5\r\n";
  const Case expected = cases_of(clean).at(0);
  CHECK(expected.name == "größe 😀");
  for (const std::string& saved :
       {"\xEF\xBB\xBF" + clean, replaced(clean, '\n', "\r\n"), replaced(clean, '\n', "\r"), "---\n" + clean + "---\n",
        clean.substr(0, clean.size() - 1), clean + "\x1A", bytes_of(u"\uFEFF" + wide, false),
        bytes_of(u"\uFEFF" + wide, true),
        std::string(
            "{\n\t\"cases\": [{\"name\": \"größe 😀\", \"command\": \"echo 1\\necho 2\\n\", \"repeats\": 5}]}")}) {
    CAPTURE(saved);
    const Case read = cases_of(saved).at(0);
    CHECK(read.reproduce == expected.reproduce);
    CHECK(read.id == expected.id);
  }
  CHECK_THROWS_WITH(cases_of(bytes_of(wide, false)), ContainsSubstring("a YAML file in UTF-8"));
}

TEST_CASE("JSON's escapes are read as JSON means them") {
  const auto cases = cases_of(R"({"cases": [{"name": "\u00e9 \ud83d\ude00 \\ud83d\\ude00", "command": "date"}]})");
  CHECK(cases.at(0).name == R"(é 😀 \ud83d\ude00)");
}

TEST_CASE("a locale with a decimal comma changes no number") {
  struct Comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale(), new Comma));
  const Case read = case_from("{op: layernorm, shape: 8x8, epsilon: 0.001, time: 1.5s}");
  std::locale::global(before);
  CHECK(read.id == "layernorm/epsilon=0.001/shape=8x8");
  CHECK(read.params.number("time") == 1.5);
}

TEST_CASE("merged mappings yield to the mapping's own keys, and the first merged wins") {
  const Params params = cases_of(
                            "x-a: &a {repeats: 5, seed: 1}\nx-b: &b {seed: 2, threads: 2}\n"
                            "cases:\n  - repeats: 7\n    <<: [*a, *b]\n    op: relu\n    shape: 8\n")
                            .at(0)
                            .params;
  CHECK(params.integer("repeats") == 7);
  CHECK(params.integer("seed") == 1);
  CHECK(params.integer("threads") == 2);
}
