#include "support/language_models.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/params.hpp"

namespace tbench::test {

std::filesystem::path write_tiny_config(const ScratchFolder& folder, const std::string& name, const std::string& more) {
  Json config =
      Json::parse(R"({"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 64, "intermediate_size": 96,
      "num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 75, "max_position_embeddings": 64})");
  config.update(Json::parse(more));
  return folder.write(name + "/config.json", config.dump()).parent_path();
}

std::vector<std::string> language_cases(const ScratchFolder& folder) {
  const std::pair<const char*, const char*> rows[] = {
      {R"({"tie_word_embeddings": true})", R"({"weights": "int4"})"},
      {R"({"model_type": "qwen2"})", R"({"weights": "int8", "kv_dtype": "f16", "batch": 3})"},
      {R"({"model_type": "qwen3", "head_dim": 40})", R"({"weights": "bf16", "batch": 2})"},
      {R"({"attention_bias": true, "mlp_bias": true})", "{}"}};
  std::vector<std::string> cases;
  for (const auto& [config, keys] : rows) {
    Json all{{"model", write_tiny_config(folder, std::to_string(cases.size()), config)},
             {"tokens", 9},
             {"context", 0},
             {"batch", 1},
             {"group_size", 32}};
    all.update(Json::parse(keys));
    for (const char* phase : {"prefill", "decode"}) {
      all["phase"] = phase;
      cases.push_back(all.dump());
    }
  }
  return cases;
}

std::vector<std::string> packed_linear_cases() {
  std::vector<std::string> cases{R"({"op": "linear", "shape": [3, 45], "features": 7, "weights": "f16"})"};
  for (const char* weights : {"int4", "int8", "bf16"}) {
    for (const char* sizes : {R"("shape": [1, 96], "features": 70, "bias": true)",
                              R"("shape": [3, 5, 128], "features": 33, "group_size": 64)"}) {
      cases.push_back(fmt::format(R"({{"op": "linear", "weights": "{}", {}}})", weights, sizes));
    }
  }
  return cases;
}

std::vector<std::string> eight_bit_cases() {
  return {
      R"({"op": "matmul", "m": 16, "n": 32, "k": 48, "transpose_b": true})",
      R"({"op": "matmul", "m": 5, "n": 7, "k": 300, "batch": 2, "transpose_a": true})",
      R"({"op": "linear", "shape": [2, 3, 37], "features": 19, "bias": true})",
      R"({"op": "conv2d", "shape": [2, 5, 9, 8], "filters": 7, "kernel": [3, 2], "stride": [2, 1], "padding": [1, 1], "bias": true})",
      R"({"op": "conv1d", "shape": [2, 16, 8], "filters": 16, "kernel": [1], "layout": "nchw"})",
      R"({"model": "resnet18", "batch": 1, "image": 33, "classes": 10})"};
}

}  // namespace tbench::test
