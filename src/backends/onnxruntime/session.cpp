#include "backends/onnxruntime/session.hpp"

#include <chrono>
#include <map>

#include "backends/onnxruntime/session_options.hpp"
#include "backends/onnxruntime/values.hpp"
#include "base/error.hpp"

namespace tbench::onnxruntime {

Session::Session(const Runtime& runtime, const Graph& graph, const CompileOptions& options,
                 const SessionSettings& settings)
    : runtime_(runtime),
      graph_(graph),
      copies_inputs_(options.copy_inputs),
      environment_(runtime.make(runtime->ReleaseEnv, runtime->CreateEnv, ORT_LOGGING_LEVEL_WARNING, "tbench")),
      session_(nullptr, runtime->ReleaseSession),
      binding_(nullptr, runtime->ReleaseIoBinding),
      gpu_memory_(nullptr, runtime->ReleaseMemoryInfo),
      run_options_(runtime.make(runtime->ReleaseRunOptions, runtime->CreateRunOptions)) {
  runtime.check(runtime->DisableTelemetryEvents(environment_.get()));
  threads_.take_turn([&] {
    try {
      open(options, settings);
    } catch (...) {
      binding_.reset();
      session_.reset();  // while its threads are awake
      throw;
    }
  });
}

Session::~Session() {
  threads_.take_turn([&] {
    release_outputs();
    binding_.reset();
    session_.reset();
  });
}

void Session::open(const CompileOptions& options, const SessionSettings& settings) {
  const Owned<OrtSessionOptions> chosen = session_options(runtime_, options);
  threads_.adopt(runtime_, chosen.get());
  if (settings.on_gpu) add_cuda_provider(runtime_, options, chosen.get());
  if (!settings.profile_prefix.empty())
    runtime_.check(runtime_->EnableProfiling(chosen.get(), settings.profile_prefix.c_str()));
  if (settings.model_bytes.empty()) {
    session_.reset(
        runtime_.get<OrtSession*>(runtime_->CreateSession, environment_.get(), settings.model.c_str(), chosen.get()));
  } else {
    runtime_.check(runtime_->AddSessionConfigEntry(chosen.get(), "session.model_external_initializers_file_folder_path",
                                                   settings.model.parent_path().c_str()));
    session_.reset(runtime_.get<OrtSession*>(runtime_->CreateSessionFromArray, environment_.get(),
                                             settings.model_bytes.data(), settings.model_bytes.size(), chosen.get()));
  }
  make_inputs();

  auto* allocator = runtime_.get<OrtAllocator*>(runtime_->GetAllocatorWithDefaultOptions);
  outputs_.resize(runtime_.get<size_t>(runtime_->SessionGetOutputCount, session_.get()));
  for (size_t index = 0; index < outputs_.size(); ++index)
    output_texts_.push_back(
        take_text(runtime_.get<char*>(runtime_->SessionGetOutputName, session_.get(), index, allocator)));
  for (const std::string& name : output_texts_) output_names_.push_back(name.c_str());
  if (!settings.on_gpu) return;

  binding_.reset(runtime_.get<OrtIoBinding*>(runtime_->CreateIoBinding, session_.get()));
  gpu_memory_.reset(runtime_.get<OrtMemoryInfo*>(runtime_->CreateMemoryInfo, "Cuda", OrtArenaAllocator,
                                                 options.device_index, OrtMemTypeDefault));
}

std::string Session::take_text(char* text) const {
  std::string copy = text;
  auto* allocator = runtime_.get<OrtAllocator*>(runtime_->GetAllocatorWithDefaultOptions);
  runtime_.check(runtime_->AllocatorFree(allocator, text));
  return copy;
}

/// The session knows each input's own type, and whether it is a scalar.
void Session::make_inputs() {
  auto* allocator = runtime_.get<OrtAllocator*>(runtime_->GetAllocatorWithDefaultOptions);
  std::map<std::string, size_t> places;
  for (size_t index = 0; index < runtime_.get<size_t>(runtime_->SessionGetInputCount, session_.get()); ++index)
    places[take_text(runtime_.get<char*>(runtime_->SessionGetInputName, session_.get(), index, allocator))] = index;
  for (const Tensor& input : graph_.tensors) {
    if (!places.contains(input.name)) throw Error("ONNX Runtime does not take '{}' for an input", input.name);
    const auto info =
        runtime_.make(runtime_->ReleaseTypeInfo, runtime_->SessionGetInputTypeInfo, session_.get(), places[input.name]);
    const auto* form = runtime_.get<const OrtTensorTypeAndShapeInfo*>(runtime_->CastTypeInfoToTensorInfo, info.get());
    const bool is_scalar = input.shape == Shape{1} && runtime_.get<size_t>(runtime_->GetDimensionsCount, form) == 0;
    const auto type = runtime_.get<ONNXTensorElementDataType>(runtime_->GetTensorElementType, form);
    inputs_.push_back(owned_inputs_.emplace_back(new_value(runtime_, type, is_scalar ? Shape() : input.shape)).get());
    input_names_.push_back(input.name.c_str());
  }
  feeds_.resize(inputs_.size());
}

void Session::load(const SourceValues& values) {
  for (const TensorId input : graph_.sources()) write(input, values(input));
}

void Session::write(TensorId input, const HostTensor& values) {
  fill_value(runtime_, owned_inputs_[input].get(), values);
  if (copies_inputs_) feeds_[input] = values;
  if (binding_) runtime_.check(runtime_->BindInput(binding_.get(), input_names_[input], inputs_[input]));
}

void Session::release_outputs() {
  for (OrtValue*& output : outputs_) runtime_->ReleaseValue(std::exchange(output, nullptr));
}

/// The runtime allocates the outputs, since their shapes may change from one iteration to the next.
void Session::run_with_outputs_on_host() {
  for (size_t input = 0; copies_inputs_ && input < inputs_.size(); ++input)
    fill_value(runtime_, owned_inputs_[input].get(), feeds_[input]);
  release_outputs();
  runtime_.check(runtime_->Run(session_.get(), nullptr, input_names_.data(), inputs_.data(), inputs_.size(),
                               output_names_.data(), outputs_.size(), outputs_.data()));
}

/// Binding an input on the host copies it to the GPU.
void Session::run_on_gpu() {
  for (size_t input = 0; copies_inputs_ && input < inputs_.size(); ++input)
    runtime_.check(runtime_->BindInput(binding_.get(), input_names_[input], inputs_[input]));
  for (const char* name : output_names_)
    runtime_.check(runtime_->BindOutputToDevice(binding_.get(), name, gpu_memory_.get()));
  runtime_.check(runtime_->RunWithBinding(session_.get(), run_options_.get(), binding_.get()));
  runtime_.check(runtime_->SynchronizeBoundOutputs(binding_.get()));
}

double Session::run(int64_t iterations) {
  std::chrono::duration<double> taken{};
  threads_.take_turn([&] {
    if (binding_) runtime_.check(runtime_->SynchronizeBoundInputs(binding_.get()));
    const auto start = std::chrono::steady_clock::now();
    for (int64_t iteration = 0; iteration < iterations; ++iteration)
      binding_ ? run_on_gpu() : run_with_outputs_on_host();
    taken = std::chrono::steady_clock::now() - start;
  });
  return taken.count();
}

NamedTensors Session::outputs() {
  if (binding_) threads_.take_turn([&] { run_with_outputs_on_host(); });
  NamedTensors tensors;
  for (size_t index = 0; index < outputs_.size(); ++index)
    append_tensors(runtime_, outputs_[index], output_texts_[index], tensors);
  return tensors;
}

std::filesystem::path Session::end_profile() {
  auto* allocator = runtime_.get<OrtAllocator*>(runtime_->GetAllocatorWithDefaultOptions);
  return take_text(runtime_.get<char*>(runtime_->SessionEndProfiling, session_.get(), allocator));
}

}  // namespace tbench::onnxruntime
