// Language models as users give them, through the real program.
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "base/npy.hpp"
#include "check/end_to_end.hpp"
#include "support/cli.hpp"
#include "support/language_models.hpp"
#include "support/op_cases.hpp"
#include "workloads/language/config.hpp"
#include "workloads/workload.hpp"

namespace tbench::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Weights = std::map<std::string, HostTensor>;

constexpr const char* kOnce = "defaults: {threads: 1, method: plain, repeats: 1, max_error: off}\n";

std::string safetensors_of(const Weights& weights) {
  Json header;
  std::string data;
  for (const auto& [name, values] : weights) {
    const size_t start = data.size();
    data.append(reinterpret_cast<const char*>(values.bytes().data()), values.bytes().size());
    header[name] = {{"dtype", values.dtype() == DType::i32 ? "I32" : "F32"},
                    {"shape", values.shape()},
                    {"data_offsets", {start, data.size()}}};
  }
  const uint64_t length = header.dump().size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header.dump() + data;
}

/// A folder `model`, and the weights that tbench would seed for it under `seed: 5`.
struct TinyModel : ScratchFolder {
  TinyModel() {
    const Json keys{{"model", write_tiny_config(*this, "model")},
                    {"phase", "prefill"},
                    {"tokens", 2},
                    {"context", 0},
                    {"batch", 1}};
    for (const Tensor& tensor : build_workload(case_params(keys.dump())).graph.tensors) {
      if (tensor.role == Role::weight)
        weights[(tensor.name.starts_with("lm_head") ? "" : "model.") + tensor.name] = seeded_values(tensor, 5);
    }
  }

  CliRun run(const std::string& cases, const CliSettings& settings = {}) const {
    write("suite.yaml", kOnce + ("cases: [" + cases + "]"));
    return tbench_json({"run", "suite.yaml", "--save-tensors", "saved"}, {settings.environment, path()});
  }
  HostTensor saved(const std::string& name) const {
    const std::string bytes = file_text(path() / "saved" / (name + ".npy"));
    const NpyArray array = parse_npy(bytes);
    return tensor_of_npy_type(array.native_code, array.shape, array.data.data());
  }

  Weights weights;
};

TEST_CASE("decoding, a context and prefill all end in the same logits") {
  const TinyModel model;
  const CliRun run = model.run(R"({model: model, batch: 2, each: [{tokens: 11}, {tokens: 11, phase: decode},
      {tokens: 4, context: 7, phase: [prefill, decode]}, {tokens: 1, context: 10, phase: decode}]})");
  INFO(run.text());
  REQUIRE(run.code == 0);
  CHECK(model.saved("0/in0").shape() == Shape{2, 11});
  CHECK(model.saved("0/out0").shape() == Shape{2, 75});
  for (const char* other : {"1/out0", "2/out0", "3/out0", "4/out0"})
    CHECK(relative_distance(model.saved(other), model.saved("0/out0")) < 1e-5);
  CHECK(run.result(0)["unit"] == "tokens/sec");
  CHECK(run.result(0)["images"] == 22);
  CHECK(run.result(1)["images"] == 2);
  CHECK(run.result(1)["params"]["iterations"] == 11);
  CHECK_THAT(run.out, ContainsSubstring("its weights are seeded"));
}

TEST_CASE("the deviation of a decoding loop is that of its last token") {
  const CliRun run =
      TinyModel().run("{model: model, tokens: 11, phase: [prefill, decode], versus: {phase: prefill}, repeats: 2}");
  INFO(run.text());
  REQUIRE(run.result(1)["deviation"].is_number());
  CHECK(run.result(1)["deviation"] < 1e-5);
}

TEST_CASE("a tied model may store its head only as a copy of the embedding") {
  TinyModel model;
  write_tiny_config(model, "tied", R"({"tie_word_embeddings": true})");
  model.write("tied/model.safetensors", safetensors_of(model.weights));
  CHECK_THAT(model.run("{model: tied, tokens: 2}").err, ContainsSubstring("set tie_word_embeddings to false"));
  model.weights["lm_head.weight"] = model.weights["model.embed_tokens.weight"];
  model.write("tied/model.safetensors", safetensors_of(model.weights));
  CHECK(model.run("{model: tied, tokens: 2}").code == 0);
}

TEST_CASE("weights are read from one file, from shards, and from the Hugging Face cache") {
  TinyModel model;
  constexpr std::string_view kKeys = "tokens: 3, data: {input_ids: {values: [3, 1, 4]}}";
  model.write("one/model.safetensors", safetensors_of(model.weights));
  Weights second;
  while (second.size() < 9) second.insert(model.weights.extract(model.weights.begin()));
  const std::string cached = "hub/models--me--tiny/snapshots/abc";
  model.write("hub/models--me--tiny/refs/main", "abc");
  model.write(cached + "/a.safetensors", safetensors_of(model.weights));
  model.write(cached + "/b.safetensors", safetensors_of(second));
  model.write(cached + "/consolidated.safetensors", "another format");
  model.write(cached + "/model.safetensors.index.json",
              R"({"weight_map": {"x": "a.safetensors", "y": "b.safetensors"}})");
  for (const std::string& folder : {std::string("one"), cached}) write_tiny_config(model, folder);

  const CliRun run = model.run(
      fmt::format("{{model: model, seed: 5, {0}}}, {{model: [one/config.json, 'hf:me/tiny', model], {0}}}", kKeys),
      {{{"HF_HUB_CACHE", model.path() / "hub"}}});
  INFO(run.text());
  REQUIRE(run.code == 0);
  CHECK(model.saved("1/out0").floats() == model.saved("0/out0").floats());
  CHECK(model.saved("2/out0").floats() == model.saved("0/out0").floats());
  CHECK(model.saved("3/out0").floats() != model.saved("0/out0").floats());
  CHECK_THAT(model.run("{model: 'hf:me/absent'}").err, ContainsSubstring("run: hf download me/absent"));
}

TEST_CASE("weights that are damaged, or another model's, are refused before anything runs") {
  const TinyModel model;
  const std::string whole = safetensors_of(model.weights);
  const auto with = [&](const std::string& name, std::optional<HostTensor> values) {
    Weights changed = model.weights;
    values ? void(changed[name] = *values) : void(changed.erase(name));
    return safetensors_of(changed);
  };
  const std::vector<float> zeros(64);
  const std::pair<std::string, const char*> rows[] = {
      {whole.substr(0, whole.size() - 3), "cut off: at least 3 bytes"},
      {whole.substr(0, 50), "cut off within its header"},
      {"<html>Not found</html>", "no safetensors file"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {with("model.norm.weight", {}), "lack norm.weight"},
      {with("model.norm.weight", HostTensor(DType::f32, {2, 32}, zeros)), "as 2x32, and config.json calls for 64"},
      {with("model.norm.weight", HostTensor(DType::i32, {64}, zeros)), "as I32"},
      {with("model.layers.2.input_layernorm.weight", HostTensor(DType::f32, {64}, zeros)), "has no place"}};
  for (const auto& [bytes, message] : rows) {
    model.write("model/model.safetensors", bytes);
    const CliRun run = model.run("{model: model}");
    CHECK(run.code == 2);
    CHECK_THAT(run.err, ContainsSubstring(message));
  }
}

TEST_CASE("an architecture, setting or key that is not implemented is refused by name") {
  const auto [config, keys, message] = GENERATE(table<std::string, std::string, std::string>({
      {R"({"model_type": "gemma2"})", "", "architecture 'gemma2'"},
      {R"({"architectures": ["LlamaForSequenceClassification"]})", "", "LlamaForSequenceClassification"},
      {R"({"hidden_act": "gelu"})", "", "`hidden_act` 'gelu'"},
      {R"({"rope_scaling": {"type": "longrope"}})", "", "'longrope'"},
      {R"({"rope_parameters": {"rope_type": "dynamic", "factor": 2}})", "", "past `max_position_embeddings`"},
      {R"({"partial_rotary_factor": 0.5})", "", "partial_rotary_factor"},
      {R"({"quantization_config": {"bits": 4}})", "", "quantization_config"},
      {R"({"model_type": "mistral", "sliding_window": 127})", "", "may add up to 127"},
      {R"({"hidden_size": "64"})", "", "`hidden_size` is not a whole number"},
      {"{}", "weights: int4, group_size: 64", "64 does not divide the rows of layers.0.mlp.down_proj"},
      {"{}", "pass: train", "only forward"},
      {"{}", "dtype: int8", "weights: int8"},
  }));
  const ScratchFolder folder;
  write_tiny_config(folder, "model", config);
  const CliRun run = tbench_cli({"plan", "--case", "{model: model, " + keys + "}"}, {.folder = folder.path()});
  CHECK(run.code == 2);
  CHECK_THAT(run.err, ContainsSubstring(message));
}

TEST_CASE("rotary scalings slow the long waves, and leave the short ones") {
  const auto config_with = [](const std::string& scaling) {
    const ScratchFolder folder;
    const fs::path model = write_tiny_config(folder, "m", R"({"head_dim": 8, "rope_scaling": )" + scaling + "}");
    return language::parse_config(file_text(model / "config.json"), 8);
  };
  using Catch::Matchers::Approx;
  using Floats = std::vector<float>;
  CHECK_THAT(config_with("null").frequencies, Approx(Floats{1, 0.1, 0.01, 0.001}));
  CHECK_THAT(config_with(R"({"type": "linear", "factor": 2})").frequencies, Approx(Floats{0.5, 0.05, 0.005, 0.0005}));
  // The second pair turns 1.0186 times in 64 positions.
  CHECK_THAT(
      config_with(R"({"rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4})").frequencies,
      Approx(Floats{1, 0.01304226, 0.00125, 0.000125}));
  const language::Config yarn = config_with(R"({"rope_type": "yarn", "factor": 4})");
  CHECK_THAT(yarn.frequencies, Approx(Floats{1, 0.0625, 0.0025, 0.00025}));
  CHECK(config_with(R"({"rope_type": "yarn", "factor": 4}, "original_max_position_embeddings": 4096)").frequencies ==
        config_with(R"({"rope_type": "yarn", "factor": 4, "original_max_position_embeddings": 4096})").frequencies);
  CHECK_THAT(yarn.rotary_factor, Catch::Matchers::WithinRel(1.138629, 1e-6));
}

TEST_CASE("a plan has a built-in model's size, and the rate that the machine allows") {
  const CliRun plan = tbench_json({"plan", "--case", "{model: Llama-3.2-1B, weights: int4, phase: decode}"});
  INFO(plan.text());
  CHECK(plan.result()["parameters"] == 1'235'814'400);
  CHECK_THAT(plan.result()["bytes"].get<double>(), Catch::Matchers::WithinRel(1'235'814'400 * 4.5 / 8, 0.01));
  CHECK(plan.result()["planned_memory"] < 720e6);
  CHECK(plan.result()["peak_rate"] > 0);
  CHECK_THAT(plan.out, ContainsSubstring("tokens/sec"));
}

TEST_CASE("a profile sums equal layers") {
  const TinyModel model;
  model.write("suite.yaml", kOnce + std::string("cases: [{model: model, phase: decode, weights: int8, tokens: 4}]"));
  const CliRun run = tbench_json({"run", "suite.yaml", "--profile"}, {.folder = model.path()});
  std::map<std::string, double> flops;
  for (const Json& entry : run.result()["profile"]) flops[entry["node"].get<std::string>()] = entry["flops"];
  CHECK(flops.at("layers.*.mlp.up_proj") == 2 * 2 * 64 * 96);
  CHECK_FALSE(flops.contains("layers.0.mlp.up_proj"));
}

}  // namespace
}  // namespace tbench::test
