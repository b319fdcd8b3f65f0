// From a case that names an ONNX file to its inputs.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <set>

#include "base/npy.hpp"
#include "suite/loading.hpp"
#include "support/onnx_models.hpp"
#include "workloads/data_set.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// A folder with model.onnx, and ids.npy of 6 x 5.
struct ModelFolder : ScratchFolder {
  explicit ModelFolder(std::string_view text) {
    write_onnx(path() / "model.onnx", text);
    write_npy(path() / "ids.npy", HostTensor(DType::i64, {6, 5}, std::vector<float>(30, 7)));
  }

  Selection selection(std::string_view keys) const {
    return {.suites = {write("suite.yaml", fmt::format("cases: [{{model: model.onnx, {}}}]", keys))}};
  }

  std::map<std::string, HostTensor> inputs(std::string_view keys) const {
    const Params params = load_suite(selection(keys)).cases.at(0).params;
    const Workload workload = build_workload(params);
    std::map<std::string, HostTensor> all;
    for (const Tensor& tensor : workload.graph.tensors) all[tensor.name] = seeded_values(tensor, 0);
    for (const auto& [name, set] : open_data_sets(workload, params)) all[name] = set.batch(0);
    return all;
  }
};

std::set<float> values_in(const HostTensor& tensor) {
  const std::vector<float> values = tensor.floats();
  return {values.begin(), values.end()};
}

}  // namespace

TEST_CASE("a symbolic size comes from batch, dims or data") {
  const auto [keys, shape] = GENERATE(table<std::string, Shape>({
      {"dims: {sequence_length: 9}", {1, 9}},
      {"dims: {sequence_length: 9}, batch: 4", {4, 9}},
      {"dims: {sequence_length: 9, batch_size: 3}", {3, 9}},
      {"data: {input_ids: ids.npy}", {1, 5}},
      {"data: {input_ids: ids.npy}, batch: 2", {2, 5}},
      {"data: {input_ids: {values: [1, 2, 3]}}, batch: 2", {2, 3}},
      {"data: {input_ids: {values: [[1, 2], [3, 4], [5, 6]]}}", {3, 2}},
  }));
  CAPTURE(keys);
  CHECK(ModelFolder(kEncoder).inputs(keys).at("attention_mask").shape() == shape);
}

TEST_CASE("what does not suit a model is refused before anything runs") {
  const auto [keys, message] = GENERATE(table<std::string, std::string>({
      {"threads: 1", "as in --set dims.sequence_length=128"},
      {"dims: {seq: 9}", "no size 'seq'; it has batch_size, sequence_length"},
      {"dims: {sequence_length: 9, batch_size: 3}, batch: 2", "keep one"},
      {"dims: {sequence_length: 1e15}, batch: 1000", "2^56"},
      {"dims: {sequence_length: 9}, data: {input_ids: ids.npy}", "does not fit"},
      {"dims: {sequence_length: 9}, data: {input_ids: {values: [1, 2]}}", "2 values do not fill the 1x9"},
      {"data: {ids: ids.npy}", "no input 'ids'; it has input_ids, attention_mask"},
      {"data: {input_ids: {values: [1, 50]}}", "the rows are -50 to 49"},
      {"data: {input_ids: {values: [[1, 2], [3]]}}", "differ in length"},
      {"data: {input_ids: [1, 2]}", "as in {values: [1, 2]}"},
      {"dims: {sequence_length: 9}, dtype: bf16", "use `impl: tbench`"},
      {"dims: {sequence_length: 9}, pass: train", "only the forward pass"},
  }));
  CHECK_THAT(refusal_of(ModelFolder(kEncoder).selection(keys)), ContainsSubstring(message));
}

TEST_CASE("a fixed batch cannot be changed, and only a file runs in ONNX Runtime") {
  const ModelFolder folder("g (float[2, 3] x) => (float[2, 3] y) { y = Relu(x) }");
  CHECK(refusal_of(folder.selection("batch: 2")) == "(accepted)");
  CHECK_THAT(refusal_of(folder.selection("batch: 8")), ContainsSubstring("fixes the batch at 2"));
  CHECK_THAT(refusal_of({.cases = {"{op: relu, shape: 8, impl: onnxruntime}"}}), ContainsSubstring("an ONNX file"));
  CHECK_THAT(refusal_of({.suites = {"absent.onnx"}}), ContainsSubstring("No such file"));
}

TEST_CASE("seeded inputs are valid for the nodes that read them") {
  const auto inputs = ModelFolder(R"(
    g (int64[n, t] ids, int32[n, t] shifted, int64[n, t] position_ids, float[n, t] pad_mask, int64[n] lengths,
       float[3] scales, float[n, t] energy, float gain, uint8[n, t] pixels, int64 count, float[n, "t + 1"] longer,
       float[5, 2] w_small, float[2, 4] w_across, float[300, 2] w_places) => (float[] y)
      <int64[1] flat = {-1}, int32 two = {2}> {
      row = Reshape(ids, flat)
      a = Gather(w_small, row)
      moved = Add(shifted, two)
      b = Gather<axis = -1>(w_across, moved)
      c = Gather(w_places, position_ids)
      y = Log(energy)
    })")
                          .inputs("dims: {t: 200}");
  CHECK(values_in(inputs.at("ids")) == std::set<float>{0, 1, 2, 3, 4});
  CHECK(values_in(inputs.at("shifted")) == std::set<float>{0, 1});
  CHECK(inputs.at("position_ids")[199] == 199);
  CHECK(inputs.at("lengths")[0] == 200);
  for (const char* ones : {"pad_mask", "scales", "count"}) CHECK(values_in(inputs.at(ones)) == std::set<float>{1});
  CHECK(*values_in(inputs.at("energy")).begin() > 0);
  CHECK(*values_in(inputs.at("pixels")).rbegin() > 200);
  CHECK(inputs.at("gain").shape() == Shape{1});
  CHECK(inputs.at("longer").shape() == Shape{1, 201});
}

TEST_CASE("a seeded mask hides nothing, whichever way it is meant") {
  const auto inputs = ModelFolder(R"(
    g (float[2, 4] x, bool[2, 4] keeps, bool[2, 4] hides) => (float[2, 4] y) <float lowest = {-3e38}> {
      kept = Where(keeps, x, lowest)
      y = Where(hides, lowest, kept)
    })")
                          .inputs("threads: 1");
  CHECK(values_in(inputs.at("keeps")) == std::set<float>{1});
  CHECK(values_in(inputs.at("hides")) == std::set<float>{0});
}

TEST_CASE("a file on the command line is the case that names it") {
  const ModelFolder folder(kEncoder);
  const std::string path = folder.path() / "model.onnx";
  Selection selection = setting("dims.sequence_length", "[4, 8]");
  selection.suites = {path};
  const std::vector<Case> cases = load_suite(selection).cases;
  CHECK(each(cases, &Case::name) == Texts{"model.onnx_sequence_length_4", "model.onnx_sequence_length_8"});
  CHECK(cases[1].id == case_from(fmt::format("{{model: '{}', batch: 1, dims: {{sequence_length: 8}}}}", path)).id);
  CHECK(case_from(cases[1].reproduce).id == cases[1].id);
}

}  // namespace tbench::test
