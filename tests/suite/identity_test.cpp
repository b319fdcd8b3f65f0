#include <fmt/ranges.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "base/case_id.hpp"
#include "base/npy.hpp"
#include "suite/keys/key_reference.hpp"
#include "suite/loading.hpp"
#include "support/onnx_models.hpp"

using namespace tbench;
using namespace tbench::test;

namespace {

/// For each key of a case, the ways to write one value. An empty way leaves the key out.
using Spellings = std::vector<Texts>;

const Spellings kCommon = {
    {"", "dtype: f32", "dtype: FP32", "dtype: float32"},
    {"", "device: CPU", "device: cpu"},
    {"", "fuse: yes", "fuse: true"},
    {"", "threads: auto"},
    {"", "name: other", "repeats: 9", "max_error: 1%", "seed: 4", "limit: {max: 5}", "optional: true", "iterations: 5"},
    {"env: {A: 1, B: two}", "env: {B: 'two', A: '1'}"},
};

const std::vector<Spellings> kCases = {
    {{"op: conv2d", "op: Conv2D", "op: conv"},
     {"shape: 2x4x8x8", "shape: [2, 4, 8, 8]", "shape: (2, 4, 8, 8)", "shape: 2 × 4 × 8 × 8"},
     {"filters: 10", "filters: 010", "filters: 1e1", "filters: '10'"},
     {"kernel: 3", "kernel: 3x3", "kernel: [3, 3]"},
     {"", "stride: 1", "stride: 1x1"},
     {"", "padding: 0", "padding: VALID"}},
    {{"op: maxpool2d", "op: max_pool2d"}, {"shape: 1x1x8x8"}, {"kernel: 2"}, {"", "stride: 2", "stride: [2, 2]"}},
    {{"op: softmax"}, {"shape: 2x3x4"}, {"", "axis: -1", "axis: 2", "axis: last"}},
    {{"op: softmax"}, {"shape: 2x3x4"}, {"axis: 1", "axis: -2"}},
    {{"op: sum"}, {"shape: 2x3x4"}, {"axes: [0, 2]", "axes: [-1, 0]"}},
    {{"op: sum"}, {"shape: 2x3x4"}, {"", "axes: [2, 1, 0]"}},
    {{"op: permute"}, {"shape: 2x3x4"}, {"axes: [0, 2, 1]", "axes: [0, -1, -2]"}},
    {{"op: permute"}, {"shape: 2x3x4"}, {"axes: [2, 0, 1]"}},
    {{"model: resnet18"}, {"part: layer1", "part: layer1..layer1", "part: layer1 .. layer1"}},
    {{"op: rmsnorm"}, {"shape: 4x4"}, {"", "epsilon: 1e-5", "epsilon: 0.00001"}},
    {{"model: transformer_block"}, {"seq: 4"}, {"hidden: 16"}, {"heads: 2"}, {"", "kv_heads: 2"}, {"", "ffn: 64"}},
    {{"expr: x1*2+1", "expr: x1 * 2.0 + 1e0"}, {"shape: 8", "shape: [8]"}},
    {{"graph: {inputs: {x: 4x4}, nodes: [{name: a, op: linear, features: 2}, {op: softmax}]}",
      "graph: {nodes: [{features: 2, op: Linear, bias: true, in: x, name: a}, {op: softmax, axis: 1, in: [a]}], "
      "inputs: {x: [4, 4]}}"}},
    {{"graph: {inputs: {x: 4, y: 4}, nodes: [{op: relu}, {op: add, in: [relu, y]}]}",
      "graph: {inputs: {y: 4, x: 4}, nodes: [{op: relu, in: x}, {op: add, in: [relu, y]}]}"}},
};

std::string random_spelling(Spellings spellings, std::mt19937& random) {
  spellings.insert(spellings.end(), kCommon.begin(), kCommon.end());
  Texts keys;
  for (const Texts& ways : spellings) keys.push_back(ways[random() % ways.size()]);
  std::erase(keys, "");
  std::ranges::shuffle(keys, random);
  return fmt::format("{{{}}}", fmt::join(keys, ", "));
}

std::filesystem::path fixture(std::string_view name) { return source_folder() / "tests/suite" / name; }

std::vector<Case> every_key_cases(const ScratchFolder& folder) {
  write_onnx(folder.path() / "models/encoder.onnx", kEncoder);
  write_npy(folder.path() / "images.npy", HostTensor(DType::f32, {4, 4, 8, 8}, std::vector<float>(4 * 4 * 8 * 8, 1)));
  return load_suite({{folder.write("every_key.yaml", file_text(fixture("every_key.yaml")))}}).cases;
}

}  // namespace

TEST_CASE("ids ignore order, spelling and spelt-out defaults, and tell different cases apart") {
  std::mt19937 random(2);  // a failure must be repeatable
  std::set<std::string> ids;
  for (const Spellings& spellings : kCases) {
    const std::string id = case_from(random_spelling(spellings, random)).id;
    CHECK(ids.insert(id).second);
    for (int round = 0; round < 30; ++round) {
      const std::string text = random_spelling(spellings, random);
      CAPTURE(text);
      const Case read = case_from(text);
      CHECK(read.id == id);
      CHECK(case_from(read.reproduce).id == id);
    }
  }
}

TEST_CASE("the suite that uses every key keeps its ids") {
  const ScratchFolder folder;
  CHECK(fmt::format("{}\n", fmt::join(each(every_key_cases(folder), &Case::id), "\n")) ==
        file_text(fixture("every_key.ids")));

  std::string text = file_text(fixture("every_key.yaml"));
  std::ranges::replace(text, '{', ' ');
  for (const std::string_view key : suite::all_key_names()) {
    CAPTURE(key);
    CHECK(text.find(fmt::format(" {}:", key)) != std::string::npos);
  }
}

TEST_CASE("a reproduction line gives the same params again") {
  const ScratchFolder folder;
  std::vector<Case> cases = every_key_cases(folder);
  cases.push_back(case_from(R"({name: "a, \"b\": #c\n\e", command: ["null", "-", "", "é'\\"], env: {"A B": "[x]"}})"));
  for (const Case& original : cases) {
    CAPTURE(original.reproduce);
    CHECK(original.reproduce.find('\n') == std::string::npos);
    Json expected = original.params.json();
    if (original.is_control()) {
      expected.erase("versus");
      expected.erase("max_regression");
      expected.erase("max_deviation");
    }
    CHECK(cases_from(original.reproduce).back().params.json().dump() == expected.dump());
  }
}

TEST_CASE("an id without some keys matches cases across them") {
  const Texts keys = {"dtype", "device"};
  CHECK(id_without(case_from("{op: relu, shape: 8, dtype: half, device: cuda}").id, keys) == "relu/shape=8");
  CHECK(id_without("relu/dtype=f16/shape=8#2", keys) == "relu/shape=8#2");
  CHECK(id_without("relu/shape=8", Texts{"op"}) == id_without("exp/shape=8", Texts{"op"}));
  CHECK(id_without("expr=x+1/shape=8", Texts{"op"}) == "expr=x+1/shape=8");
  CHECK(id_without("expr=x+1/shape=8", Texts{"expr"}) == "/shape=8");
}

TEST_CASE("the example of every op, model and kind is a valid case of it") {
  for (const suite::KeyTable& table : suite::key_tables()) {
    if (table.subject == suite::kOnnxSubject) continue;  // it names a file of the reader's
    CAPTURE(suite::example_of(table));
    const std::string_view subject = table.subject == suite::kLanguageSubject ? "smollm2-135m" : table.subject;
    CHECK(case_from(suite::example_of(table)).id.starts_with(subject));
  }
}
