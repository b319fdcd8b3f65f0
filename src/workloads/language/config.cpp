#include "workloads/language/config.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "workloads/language/rotary.hpp"

namespace tbench::language {
namespace {

constexpr int64_t kMostLayers = 512;
constexpr int64_t kLargestHead = 1024;

/// What transformers assumes where a file is silent. A count of 0 follows from the other sizes.
struct Family {
  std::string_view type;
  int64_t kv_heads, head_dim;
  double theta;
  bool is_tied;
};
constexpr Family kFamilies[] = {{"llama", 0, 0, 1e4, false},
                                {"mistral", 8, 0, 1e4, false},
                                {"qwen2", 32, 0, 1e4, false},
                                {"qwen3", 32, 128, 1e4, false},
                                {"smollm3", 4, 0, 2e6, true}};

const Family& family_of(const ConfigFields& file) {
  const std::string type = file.text("model_type");
  const auto* family = std::ranges::find(kFamilies, type, &Family::type);
  if (family == std::end(kFamilies)) {
    throw UsageError("tbench does not implement the architecture '{:.40}', only {}; export the model to ONNX", type,
                     fmt::join(kFamilies | std::views::transform(&Family::type), ", "));
  }
  const nlohmann::json none = nlohmann::json::array();
  for (const nlohmann::json& name : file.has("architectures") ? file["architectures"] : none) {
    const std::string text = name.is_string() ? name.get<std::string>() : "";
    if (!text.ends_with("ForCausalLM"))
      throw UsageError("it is a '{:.60}', and tbench runs only a ...ForCausalLM", text);
  }
  return *family;
}

void refuse_other_settings(const nlohmann::json& json, std::string_view type, int64_t length) {
  const ConfigFields file(json);
  if (const std::string activation = file.text("hidden_act", "silu"); activation != "silu" && activation != "swish")
    throw UsageError("tbench does not implement the `hidden_act` '{:.40}'", activation);
  if (file.has("quantization_config"))
    throw UsageError("tbench does not implement `quantization_config`; take the plain model, and set `weights`");
  const bool may_slide = type == "mistral" || (type != "llama" && file.flag("use_sliding_window", false));
  if (!may_slide || (json.contains("sliding_window") && !file.has("sliding_window"))) return;
  if (const int64_t window = file.count("sliding_window", 4096); length > window)
    throw UsageError("tbench does not implement `sliding_window`, so `context` and `tokens` may add up to {}", window);
}

std::vector<bool> rotating_layers(const ConfigFields& file, std::string_view type, int64_t layers) {
  std::vector<bool> rotates(layers, true);
  if (type != "smollm3") return rotates;
  const bool is_listed = file.has("no_rope_layers");
  if (is_listed && (!file["no_rope_layers"].is_array() || file["no_rope_layers"].size() < layers))
    throw UsageError("its `no_rope_layers` is no list with an entry for each layer");
  for (int64_t layer = 0; layer < layers; ++layer) {  // despite its name, the list has 0 where a layer does not turn
    rotates[layer] =
        is_listed ? file["no_rope_layers"][layer] != 0 : (layer + 1) % file.count("no_rope_layer_interval", 4) != 0;
  }
  return rotates;
}

}  // namespace

Config parse_config(std::string_view text, int64_t length) {
  const auto json = nlohmann::json::parse(text, nullptr, false);
  if (!json.is_object()) throw UsageError("it is no JSON mapping");
  const ConfigFields file(json);
  const Family& family = family_of(file);
  refuse_other_settings(json, family.type, length);

  Config config{.layers = file.count("num_hidden_layers", {}, kMostLayers),
                .hidden = file.count("hidden_size"),
                .ffn = file.count("intermediate_size"),
                .heads = file.count("num_attention_heads"),
                .vocabulary = file.count("vocab_size"),
                .epsilon = file.number("rms_norm_eps", 1e-6),
                .is_tied = file.flag("tie_word_embeddings", family.is_tied),
                .normalises_heads = family.type == "qwen3"};
  const auto count_or = [&](const char* key, int64_t of_family, int64_t derived) {
    return file.count(key, of_family > 0 && !json.contains(key) ? of_family : derived);
  };
  config.kv_heads = count_or("num_key_value_heads", family.kv_heads, config.heads);
  config.head_dim = count_or("head_dim", family.head_dim, config.hidden / config.heads);
  if (config.head_dim < 1 || config.head_dim > kLargestHead)
    throw UsageError("its heads have {} elements, and may have from 2 to {}", config.head_dim, kLargestHead);
  if (config.heads % config.kv_heads != 0)
    throw UsageError("its {} key and value heads do not divide its {} heads", config.kv_heads, config.heads);

  const bool heeds_bias_keys = family.type != "mistral" && family.type != "qwen2";
  config.has_output_bias = heeds_bias_keys && file.flag("attention_bias", false);
  config.has_qkv_bias = config.has_output_bias || family.type == "qwen2";
  config.has_ffn_bias = heeds_bias_keys && family.type != "qwen3" && file.flag("mlp_bias", false);
  config.rotates = rotating_layers(file, family.type, config.layers);
  read_rotary_positions(file, family.theta, length, config);
  return config;
}

}  // namespace tbench::language
