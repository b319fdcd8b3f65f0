#include "backends/onnxruntime/session_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <ranges>

#include "base/error.hpp"
#include "base/mapped_file.hpp"
#include "base/text.hpp"

namespace tbench::onnxruntime {
namespace {

constexpr std::string_view kCudaPrefix = "cuda.";

/// With `true` and `false` as the runtime spells them.
std::map<std::string, std::string> options_of(const CompileOptions& options) {
  const Params written = options.params.has("options") ? options.params.mapping("options") : Params();
  std::map<std::string, std::string> all;
  for (const std::string& name : written.keys()) {
    const std::string word = lower_case(written.text(name));
    all[name] = word == "true" ? "1" : (word == "false" ? "0" : written.text(name));
  }
  return all;
}

/// It also takes the value's number, and its name in Python, such as ORT_ENABLE_BASIC.
template <class Enum>
Enum choice_of(const std::string& name, const std::string& value, const std::map<std::string_view, Enum>& choices) {
  std::string word = lower_case(value);
  for (const std::string_view prefix : {"ort_", "enable_"}) {
    if (word.starts_with(prefix)) word.erase(0, prefix.size());
  }
  if (word.starts_with("disable") || word == "none") word = "off";
  for (const auto& [spelling, choice] : choices) {
    if (word == spelling || word == std::to_string(choice)) return choice;
  }
  throw Error("the option {} is {:?}; use {}", name, value, fmt::join(std::views::keys(choices), ", "));
}

bool flag_of(const std::string& name, const std::string& value) {
  if (value != "0" && value != "1") throw Error("the option {} is {:?}; use true or false", name, value);
  return value == "1";
}

int count_of(const std::string& name, const std::string& value) {
  constexpr int kMostThreads = 1024;
  int count = 0;
  const char* end = value.data() + value.size();
  if (std::from_chars(value.data(), end, count).ptr != end || count < 1 || count > kMostThreads)
    throw Error("the option {} is {:?}; use a number from 1 to {}", name, value, kMostThreads);
  return count;
}

OrtStatus* set_option(const Runtime& runtime, OrtSessionOptions* session, const std::string& name,
                      const std::string& value) {
  if (name == "intra_op_num_threads" || name == "session.intra_op_thread_affinities")
    throw Error("tbench sets the option {} itself; use the keys `threads` and `cpus`", name);
  if (name == "graph_optimization_level") {
    return runtime->SetSessionGraphOptimizationLevel(
        session, choice_of<GraphOptimizationLevel>(name, value,
                                                   {{"off", ORT_DISABLE_ALL},
                                                    {"basic", ORT_ENABLE_BASIC},
                                                    {"extended", ORT_ENABLE_EXTENDED},
                                                    {"layout", ORT_ENABLE_LAYOUT},
                                                    {"all", ORT_ENABLE_ALL}}));
  }
  if (name == "execution_mode") {
    return runtime->SetSessionExecutionMode(
        session, choice_of<ExecutionMode>(name, value, {{"sequential", ORT_SEQUENTIAL}, {"parallel", ORT_PARALLEL}}));
  }
  if (name == "inter_op_num_threads") return runtime->SetInterOpNumThreads(session, count_of(name, value));
  if (name == "enable_cpu_mem_arena")
    return (flag_of(name, value) ? runtime->EnableCpuMemArena : runtime->DisableCpuMemArena)(session);
  if (name == "enable_mem_pattern")
    return (flag_of(name, value) ? runtime->EnableMemPattern : runtime->DisableMemPattern)(session);
  if (name.find('.') != std::string::npos) return runtime->AddSessionConfigEntry(session, name.c_str(), value.c_str());
  throw Error(
      "there is no option {:?}; use graph_optimization_level, execution_mode, inter_op_num_threads, "
      "enable_cpu_mem_arena, enable_mem_pattern, or a name with a dot such as session.intra_op.allow_spinning",
      name);
}

}  // namespace

Owned<OrtSessionOptions> session_options(const Runtime& runtime, const CompileOptions& options) {
  auto session = runtime.make(runtime->ReleaseSessionOptions, runtime->CreateSessionOptions);
  runtime.check(runtime->SetIntraOpNumThreads(session.get(), options.threads));
  runtime.check(runtime->SetInterOpNumThreads(session.get(), options.threads));
  for (const auto& [name, value] : options_of(options)) {
    if (!name.starts_with(kCudaPrefix)) runtime.check(set_option(runtime, session.get(), name, value));
  }
  if (!options.fuse) runtime.check(runtime->SetSessionGraphOptimizationLevel(session.get(), ORT_DISABLE_ALL));
  return session;
}

void add_cuda_provider(const Runtime& runtime, const CompileOptions& options, OrtSessionOptions* session) try {
  const auto provider = runtime.make(runtime->ReleaseCUDAProviderOptions, runtime->CreateCUDAProviderOptions);
  std::map<std::string, std::string> settings{{"device_id", std::to_string(options.device_index)}};
  // The runtime's default is TF32, and `f32` never means that.
  if (options.params.text("dtype") != "tf32") settings["use_tf32"] = "0";
  for (const auto& [name, value] : options_of(options)) {
    if (name.starts_with(kCudaPrefix)) settings[name.substr(kCudaPrefix.size())] = value;
  }
  std::vector<const char*> names, values;
  for (const auto& [name, value] : settings) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  runtime.check(runtime->UpdateCUDAProviderOptions(provider.get(), names.data(), values.data(), names.size()));
  runtime.check(runtime->SessionOptionsAppendExecutionProvider_CUDA_V2(session, provider.get()));
} catch (const Error& error) {
  throw Unsupported("cuda:{} cannot be used: {}", options.device_index, error.what());
}

std::vector<std::string> doubts_about_options(const Runtime& runtime, const CompileOptions& options) {
  std::vector<std::string> warnings;
  for (const auto& [name, value] : options_of(options)) {
    if (name.find('.') == std::string::npos || name.starts_with(kCudaPrefix)) continue;
    if (MappedFile(runtime.file()).bytes().find(name + '\0') != std::string_view::npos) continue;
    warnings.push_back(
        fmt::format("the library of ONNX Runtime {} does not hold the name {}, so that option most likely "
                    "does nothing; check its spelling",
                    runtime.version(), name));
  }
  return warnings;
}

}  // namespace tbench::onnxruntime
