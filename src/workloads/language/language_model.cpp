#include "workloads/language/language_model.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "graph/op.hpp"
#include "workloads/language/decoder.hpp"
#include "workloads/language/presets.hpp"
#include "workloads/onnx_model.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kLongestSequence = 1 << 20;

fs::path hub_cache() {
  const std::pair<const char*, const char*> places[] = {{"HF_HUB_CACHE", ""},
                                                        {"HF_HOME", "hub"},
                                                        {"XDG_CACHE_HOME", "huggingface/hub"},
                                                        {"HOME", ".cache/huggingface/hub"}};
  for (const auto& [variable, below] : places) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != 0) return fs::path(value) / below;
  }
  return {};
}

fs::path config_in_hub(const std::string& name) {
  std::string folder = "models--" + name;
  if (const size_t slash = folder.find('/'); slash != std::string::npos) folder.replace(slash, 1, "--");
  const fs::path repository = hub_cache() / folder;
  const std::string revision = read_file_if_present(repository / "refs/main").value_or("");
  fs::path config = repository / "snapshots" / trimmed(revision) / "config.json";
  if (std::error_code absent; exists(config, absent)) return config;
  throw UsageError(
      "{0} is not in the Hugging Face cache, {1}; run: hf download {0} --include '*.json' --include '*.safetensors'",
      name, hub_cache().string());
}

fs::path config_file_of(const std::string& model) {
  if (model.starts_with(kHubPrefix)) return config_in_hub(model.substr(kHubPrefix.size()));
  std::error_code absent;
  return fs::is_directory(model, absent) ? fs::path(model) / "config.json" : fs::path(model);
}

language::Config read_config(const fs::path& file, int64_t length) {
  constexpr size_t kLargestConfig = 16'000'000;
  const std::string text = read_file(file, kLargestConfig);
  try {
    return language::parse_config(text, length);
  } catch (const UsageError& error) {
    throw UsageError("cannot run {}: {}", file.string(), error.what());
  }
}

void refuse_what_no_decoder_takes(const Graph& graph, const Params& params) {
  if (graph.pass != Pass::forward)
    throw KeyError("pass", "a language model runs only forward; `transformer_block` has the other passes");
  if (params.has("part")) throw KeyError("part", "a language model runs only as a whole; --profile shows its parts");
  if (!is_float(graph.dtype) || graph.dtype == DType::f8)
    throw KeyError("dtype", "a language model's activations need 16 or 32 bits of floats; use `weights: int8`");
  if (params.integer("context") > kLongestSequence - params.integer("tokens"))
    throw KeyError("tokens", "`context` and `tokens` may add up to {}", kLongestSequence);
}

}  // namespace

bool is_language_model(std::string_view model) { return !is_onnx_path(model) && find_model(model) == nullptr; }

bool has_language_model(const Params& params) { return params.has("model") && is_language_model(params.text("model")); }

std::vector<Key> language_model_keys() {
  std::vector<Key> keys{
      {.name = "phase",
       .type = KeyType::choice,
       .default_value = "prefill",
       .help = "prefill reads the tokens at once, and decode takes them one by one",
       .choices = {"prefill", "decode"}},
      {"tokens", KeyType::count, "128", "Tokens of each sequence that are timed; under `phase: decode`, 32 by default"},
      {"context", KeyType::whole, "0", "Tokens of each sequence that are in the cache beforehand"},
      {"batch", KeyType::count, "1", "Sequences for each rank"}};
  std::ranges::copy_if(find_op("linear")->keys, std::back_inserter(keys),
                       [](const Key& key) { return key.name == "weights" || key.name == "group_size"; });
  keys.push_back({.name = "kv_dtype",
                  .type = KeyType::choice,
                  .help = "The type of the cached keys and values; that of `dtype` by default",
                  .may_be_absent = true,
                  .choices = {"f32", "bf16", "f16"}});
  return keys;
}

std::vector<fs::path> language_model_files(const Params& params) {
  if (language::find_preset(params.text("model")) != nullptr) return {};
  const fs::path config = config_file_of(params.text("model"));
  if (std::error_code absent; !exists(config, absent)) {
    throw UsageError("there is no {}; a model is built in, an .onnx file, a folder with config.json, or hf:ORG/NAME",
                     config.string());
  }
  // Under another name the file is only a shape, and the weights beside it are another model's.
  std::vector<fs::path> files;
  if (config.filename() == "config.json") files = language::weight_files_in(config.parent_path());
  files.insert(files.begin(), config);
  return files;
}

void build_language_model(Workload& workload, const Params& params) try {
  using namespace language;
  Graph& graph = workload.graph;
  refuse_what_no_decoder_takes(graph, params);
  const bool decodes = params.text("phase") == "decode";
  const Stint stint{decodes ? Stint::Kind::decode : Stint::Kind::prefill, params.integer("batch"),
                    params.integer("context"), params.integer("tokens"),
                    params.integer("context") + params.integer("tokens")};
  const Storage storage{weight_format_of(graph, params),
                        params.has("kv_dtype") ? dtype_named(params.text("kv_dtype")) : graph.dtype};

  const std::vector<fs::path> files = language_model_files(params);
  const Config config = files.empty() ? parse_config(find_preset(params.text("model"))->config, stint.length)
                                      : read_config(files[0], stint.length);
  Checkpoint checkpoint({files.begin() + !files.empty(), files.end()});
  if (files.size() == 1) workload.warnings.emplace_back("the model has no *.safetensors, so its weights are seeded");

  if (stint.first > 0) {
    build_decoder(workload.lead_in.emplace(graph), config, checkpoint, storage,
                  {Stint::Kind::context, stint.batch, 0, stint.first, stint.length});
  }
  build_decoder(graph, config, checkpoint, storage, stint);
  checkpoint.require_all_taken();
  workload.item = kTokens;
  workload.items = stint.batch * (decodes ? 1 : stint.tokens);
  if (decodes) workload.loop = {graph.outputs.back(), stint.length - 1};
} catch (const KeyError&) {
  throw;
} catch (const UsageError& error) {
  throw KeyError("model", "{}", error.what());
}

}  // namespace tbench
