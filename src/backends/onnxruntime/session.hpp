#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "backends/onnxruntime/pool_threads.hpp"
#include "backends/onnxruntime/runtime.hpp"
#include "base/named_tensor.hpp"

namespace tbench::onnxruntime {

struct SessionSettings {
  std::filesystem::path model;
  /// If not empty, the model in place of its file.
  std::string model_bytes;
  bool on_gpu = false;
  /// If not empty, the runtime's profiler is on, and writes a file whose path begins so.
  std::filesystem::path profile_prefix;
};

/// A model in the runtime, with its inputs: the sources of `graph`.
class Session {
 public:
  Session(const Runtime& runtime, const Graph& graph, const CompileOptions& options, const SessionSettings& settings);
  ~Session();

  void load(const SourceValues& values);
  void write(TensorId input, const HostTensor& values);
  /// Returns the seconds that the iterations took.
  double run(int64_t iterations);
  /// Of the last iteration. On a GPU, whose iterations leave them there, of one more.
  NamedTensors outputs();
  /// Returns the profiler's file.
  std::filesystem::path end_profile();

  PoolThreads& threads() { return threads_; }

 private:
  void open(const CompileOptions& options, const SessionSettings& settings);
  std::string take_text(char* text) const;
  void make_inputs();
  void run_with_outputs_on_host();
  void run_on_gpu();
  void release_outputs();

  const Runtime& runtime_;
  const Graph& graph_;
  bool copies_inputs_;
  PoolThreads threads_;
  Owned<OrtEnv> environment_;
  Owned<OrtSession> session_;
  /// On a GPU: it keeps the inputs and outputs there.
  Owned<OrtIoBinding> binding_;
  Owned<OrtMemoryInfo> gpu_memory_;
  Owned<OrtRunOptions> run_options_;

  std::vector<const char*> input_names_;
  std::vector<Owned<OrtValue>> owned_inputs_;
  std::vector<const OrtValue*> inputs_;
  /// Under `feed: copy`, what each iteration copies from.
  std::vector<HostTensor> feeds_;
  std::vector<std::string> output_texts_;
  std::vector<const char*> output_names_;
  std::vector<OrtValue*> outputs_;
};

}  // namespace tbench::onnxruntime
