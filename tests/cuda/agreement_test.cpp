// The module's own code, run on the simulated GPU, against the float64 reference.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <list>

#include "check/end_to_end.hpp"
#include "simulated_case.hpp"
#include "support/files.hpp"
#include "support/import_cases.hpp"
#include "support/language_models.hpp"
#include "support/real_data.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::VectorContains;

void require_agreement_on_real_data(SimulatedCase& started) {
  Random random(1);
  for (const std::string_view kind : kDataKinds) {
    INFO(kind);
    std::map<TensorId, HostTensor> values;
    for (const TensorId id : started.graph.sources()) {
      const Tensor& source = started.graph.tensors[id];
      values[id] = started.sources()(id);
      if (source.role == Role::input) values[id] = real_data(kind, source, values[id], random);
    }
    const SourceValues sources = [&](TensorId id) { return values.at(id); };
    started.executable->load(sources);
    CHECK(check_executable(started.graph, *started.executable, sources).failure.value_or("") == "");
  }
}

/// All cases are planned before the first one runs, so that their kernels are compiled in one go.
void require_agreement(const std::vector<std::string>& cases, const std::vector<std::string>& variants,
                       const CompileOptions& options = {}, bool on_real_data = false) {
  std::list<SimulatedCase> planned;
  for (const std::string& keys : cases) {
    for (const std::string& variant : variants) planned.emplace_back(keys, variant, options);
  }
  for (; !planned.empty(); planned.pop_front()) {
    INFO(planned.front().name);
    const CheckOutcome outcome = planned.front().check();
    CHECK(outcome.failure.value_or("") == "");
    CHECK(outcome.fingerprints.size() == planned.front().graph.outputs.size());
    if (on_real_data) require_agreement_on_real_data(planned.front());
  }
}

/// The many elementwise ops share all their code but one function, so one dtype is enough for them.
std::vector<std::string> cases_but_single_functions() {
  std::vector<std::string> cases = op_cases();
  std::erase_if(cases, [](const std::string& keys) {
    const Params params = Params::parse(keys);
    return params.has("op") && find_function(params.text("op"));
  });
  return cases;
}

TEST_CASE("every op agrees with the reference in both passes, on real data too") {
  simulator::reset();
  std::vector<std::string> cases = op_cases();
  require_agreement(cases, {R"({"pass": "forward"})", R"({"pass": "backward"})"}, {}, true);
  require_agreement({R"({"op": "isnan", "shape": [3, 25]})", R"({"op": "allreduce", "shape": [3, 25]})"}, {"{}"});
}

TEST_CASE("integers and booleans are exact, on real data too") {
  simulator::reset();
  require_agreement(exact_cases(), {"{}"}, {}, true);
  require_agreement(exact_cases(), {R"({"layout": "nchw"})"}, {.fuse = false});
}

TEST_CASE("what ONNX models become agrees") {
  simulator::reset();
  const ScratchFolder folder;
  std::vector<std::string> models;
  for (const ImportCase& model : import_cases()) models.push_back(write_import_case(folder.path(), model));
  require_agreement(models, {"{}"});
}

TEST_CASE("packed weights and decoders agree") {
  simulator::reset();
  const ScratchFolder folder;
  require_agreement(packed_linear_cases(), {"{}"}, {}, true);
  const std::vector<std::string> decoders = language_cases(folder);
  require_agreement(decoders, {"{}"});
  require_agreement({decoders[0], decoders[3]}, {R"({"dtype": "bf16"})"});
}

TEST_CASE("a decoding loop that is replayed from a CUDA graph ends in the logits of prefill") {
  simulator::reset();
  const ScratchFolder folder;
  const std::vector<std::string> decoders = language_cases(folder);
  SimulatedCase prefill(decoders[6]), decode(decoders[7]);
  prefill.start().run(1);
  decode.start().run(9);
  CHECK(warnings_of(*decode.executable).find("graph") == std::string::npos);
  CHECK(relative_distance(decode.executable->output(decode.graph.outputs[0]),
                          prefill.executable->output(prefill.graph.outputs[0])) < 1e-5);
}

TEST_CASE("products and a ResNet agree in int8 and fp8") {
  simulator::reset();
  require_agreement(eight_bit_cases(), {R"({"dtype": "i8"})", R"({"dtype": "f8"})"});
}

TEST_CASE("every op agrees in f16 as NCHW") {
  simulator::reset();
  require_agreement(cases_but_single_functions(), {R"({"dtype": "f16", "layout": "nchw", "pass": "forward"})",
                                                   R"({"dtype": "f16", "layout": "nchw", "pass": "train"})"});
}

TEST_CASE("every op agrees in bf16 where the libraries have only their basic kernels") {
  simulator::reset();
  simulator::settings().libraries_fuse = false;
  require_agreement(cases_but_single_functions(),
                    {R"({"dtype": "bf16", "pass": "forward"})", R"({"dtype": "bf16", "pass": "backward"})"}, {}, true);
}

TEST_CASE("graphs agree in tf32 with each node on its own") {
  simulator::reset();
  std::vector<std::string> graphs = op_cases();
  std::erase_if(graphs, [](const std::string& keys) { return Params::parse(keys).has("op"); });
  require_agreement(graphs, {R"({"dtype": "tf32", "pass": "train"})"}, {.fuse = false});
}

TEST_CASE("generated kernels agree at sizes that take vectors, tiles and several blocks for a row") {
  simulator::reset();
  simulator::settings().multiprocessors = 2;
  const std::vector<std::string> cases{
      R"({"op": "sum", "shape": [70000]})",
      R"({"op": "mean", "shape": [3000, 24], "axes": [0]})",
      R"({"op": "amax", "shape": [5, 2, 4099], "axes": [0, 2]})",
      R"({"op": "softmax", "shape": [1, 40000]})",
      R"({"op": "softmax", "shape": [9, 1000]})",
      R"({"op": "cross_entropy", "shape": [2, 9001]})",
      R"({"op": "layernorm", "shape": [1, 40000]})",
      R"({"op": "rmsnorm", "shape": [600, 16]})",
      R"({"op": "batchnorm", "shape": [8, 16, 20, 20]})",
      R"({"op": "batchnorm", "shape": [8, 2, 40, 40], "layout": "nchw"})",
      R"({"op": "maxpool2d", "shape": [2, 16, 9, 9], "kernel": [3, 3], "stride": [2, 2], "padding": [1, 1]})",
      R"({"op": "maxpool2d", "shape": [1, 4, 18, 20], "kernel": [17, 17], "stride": [1, 2]})",
      R"({"op": "permute", "shape": [70, 3, 130], "axes": [2, 1, 0]})",
      R"({"op": "concat", "shape": [3, 5, 12], "axis": 2, "inputs": 2})",
      R"({"graph": {"inputs": {"x": [8, 16, 20, 20], "skip": [8, 16, 20, 20]}, "nodes": [{"op": "batchnorm", "in": ["x"]},
          {"op": "relu"}, {"op": "batchnorm", "name": "b"}, {"op": "add", "in": ["b", "skip"]}, {"op": "relu"}]}})"};
  require_agreement(cases, {R"({"dtype": "f16", "pass": "backward"})"}, {.impl = "nvrtc"});
}

TEST_CASE("flash attention's graphs agree, with grouped heads, a cache and strided inputs") {
  simulator::reset();
  const std::vector<std::string> cases{
      R"({"op": "attention", "batch": 2, "heads": 2, "kv_heads": 2, "seq": 5, "kv_seq": 7, "head_dim": 8})",
      R"({"op": "attention", "batch": 1, "heads": 2, "kv_heads": 1, "seq": 64, "kv_seq": 128, "head_dim": 8, "causal": true})",
      R"({"model": "transformer_block", "batch": 2, "seq": 4, "kv_seq": 4, "hidden": 32, "heads": 4, "kv_heads": 2, "ffn": 8})"};
  require_agreement(cases, {R"({"dtype": "bf16", "pass": "backward"})"}, {.impl = "cudnn"});
}

TEST_CASE("attention takes the frontend's guards against cuDNN's own faults") {
  constexpr const char* kAttention =
      R"({"op": "attention", "batch": 1, "heads": 2, "kv_heads": 2, "seq": 5, "kv_seq": 7, "head_dim": 8, "dtype": "f16"})";
  const auto under = [&](size_t version, const std::string& pass) {
    simulator::reset();
    simulator::settings().cudnn_version = version;
    SimulatedCase attention(kAttention, fmt::format(R"({{"pass": "{}"}})", pass));
    CHECK(attention.check().failure.value_or("") == "");
    return std::pair(attention.steps().back(), simulator::counters().cudnn_tensors_in_last_call);
  };
  using Catch::Matchers::ContainsSubstring;
  CHECK_THAT(under(91001, "forward").first, ContainsSubstring("cublas:"));
  CHECK_THAT(under(91002, "forward").first, ContainsSubstring("cudnn:"));
  // Inference takes q, k, v and y, and keeps no statistics.
  CHECK(under(91900, "forward").second == 4);
  // Up to 9.15.0, keys that don't fill their last tile need a mask, made from the lengths of the two sequences.
  CHECK(under(91500, "backward").second == under(91501, "backward").second + 2);
}

TEST_CASE("a ResNet-18 training step agrees, with its batch-norms fused") {
  simulator::reset();
  simulator::settings().multiprocessors = 1;
  SimulatedCase resnet(
      R"({"model": "resnet18", "batch": 2, "image": 32, "classes": 10, "dtype": "f16", "pass": "train"})");
  CHECK_THAT(resnet.steps(),
             VectorContains<std::string>("layer1.0.bn2+layer1.0.add+layer1.0.relu_1=nvrtc:batchnorm_training"));
  CHECK_THAT(resnet.steps(),
             VectorContains<std::string>("layer1.0.relu:backward+layer1.0.bn1:backward=nvrtc:batchnorm_backward"));
  CHECK(resnet.check().failure.value_or("") == "");
}

}  // namespace
}  // namespace tbench::test
