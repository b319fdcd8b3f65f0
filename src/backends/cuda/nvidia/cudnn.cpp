#include "backends/cuda/nvidia/cudnn.hpp"

#include <algorithm>

#include "backends/cuda/nvidia/nvrtc.hpp"

// The attributes that take a handle are marked as deprecated, yet they are how frameworks plan on a real GPU.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace tbench::cuda {
namespace {

/// The first that plans without a device, and that clears attention's accumulator by itself.
constexpr size_t kOldestVersion = 90800;
/// What tuning may spend on building plans. An engine that is compiled at run time takes about a second.
constexpr int kTuningBudget = 10;
constexpr int kCostOfCompiling = 4;

Descriptor engine_of(const Descriptor& config) {
  return config.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
}

bool is_compiled_at_run_time(const Descriptor& config) {
  const auto notes = engine_of(config).notes(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE);
  return std::ranges::count(notes, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) > 0;
}

/// Whether an engine's results are as exact as those of a direct sum in `dtype`, which the check demands.
bool is_exact_enough(const Descriptor& config, DType dtype, bool has_long_sums) {
  const auto notes = engine_of(config).notes(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE);
  return std::ranges::none_of(notes, [&](int note) {
    if (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE) return dtype == DType::f32;
    if (note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION) return has_long_sums && is_half(dtype);
    return note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS || note == CUDNN_NUMERICAL_NOTE_FFT ||
           note == CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6 || note == CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_13x13;
  });
}

/// As cuDNN's logs write it, such as "eng41_k2=3".
std::string engine_name(const Descriptor& config) {
  std::string name = fmt::format("eng{}", engine_of(config).integer(CUDNN_ATTR_ENGINE_GLOBAL_INDEX));
  for (const Descriptor& knob :
       config.parts(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR, CUDNN_KNOB_TYPE_COUNTS)) {
    int64_t count = 0;
    cudnnBackendKnobType_t type{};
    check(
        cudnnBackendGetAttribute(knob.get(), CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, CUDNN_TYPE_KNOB_TYPE, 1, &count, &type),
        "cudnnBackendGetAttribute");
    name += fmt::format("_k{}={}", static_cast<int>(type), knob.integer(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE));
  }
  return name;
}

}  // namespace

/// The engines that can do one graph, and the best that is known so far.
class Cudnn::Choice {
 public:
  struct Engine {
    std::string name;
    int64_t workspace_bytes = 0;
    std::optional<Descriptor> plan;  ///< may be absent for a GPU that is not here
  };

  Choice(const Cudnn& cudnn, Descriptor graph, Engines engines, bool has_long_sums)
      : cudnn_(cudnn), has_long_sums_(has_long_sums) {
    if (cudnn.handle_) graph.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, cudnn.handle_.get());
    graph.finalize();
    find(graph, CUDNN_HEUR_MODE_A);
    if (!best && engines == Engines::any) find(graph, CUDNN_HEUR_MODE_FALLBACK);
    if (!best && engines == Engines::compiled && !cudnn.can_compile_) best = Engine{"(unconfirmed)"};
  }

  void tune(int64_t workspace_bytes, const Race& race, const std::function<void(const Engine&)>& enqueue) {
    if (std::exchange(tuned_, true)) return;
    std::vector<Engine> engines{*best};
    for (int spent = 0; spent < kTuningBudget && next_ < configs_.size();) {
      spent += is_compiled_at_run_time(configs_[next_]) ? kCostOfCompiling : 1;
      const std::optional<Engine> engine = build(configs_[next_++]);
      if (engine && engine->workspace_bytes <= workspace_bytes) engines.push_back(*engine);
    }
    best = engines[race(engines.size(), [&](size_t index) { enqueue(engines[index]); })];
  }

  std::optional<Engine> best;
  std::string refusal = "it lists no engine";

 private:
  void find(const Descriptor& graph, cudnnBackendHeurMode_t mode) {
    try {
      Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
      heuristics.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
          .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
      if (cudnn_.properties_) heuristics.set(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, *cudnn_.properties_);
      const int64_t count = heuristics.finalize().count(CUDNN_ATTR_ENGINEHEUR_RESULTS);
      for (const auto& config :
           heuristics.parts(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, count)) {
        if (is_exact_enough(config, cudnn_.dtype_, has_long_sums_)) configs_.push_back(config);
      }
    } catch (const CudnnError& error) {
      refusal = error.what();
    }
    while (!best && next_ < configs_.size()) best = build(configs_[next_++]);
  }

  std::optional<Engine> build(const Descriptor& config) {
    Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    if (cudnn_.handle_) plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, cudnn_.handle_.get());
    if (cudnn_.properties_) plan.set(CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, *cudnn_.properties_);
    try {
      plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, config).finalize();
      return Engine{engine_name(config), plan.integer(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE), plan};
    } catch (const CudnnError& error) {
      refusal = error.what();
      // The kernel was compiled, and there is no GPU to load it on.
      const bool only_lacks_gpu = cudnn_.properties_ && error.status == CUDNN_STATUS_EXECUTION_FAILED_CUDA_DRIVER;
      if (!only_lacks_gpu) return std::nullopt;
      return Engine{engine_name(config), config.integer(CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE)};
    }
  }

  const Cudnn& cudnn_;
  bool has_long_sums_;
  std::vector<Descriptor> configs_;  ///< best first, as the heuristics guess
  size_t next_ = 0;                  ///< the first that has not been built
  bool tuned_ = false;
};

class Cudnn::GraphCall : public Call {
 public:
  GraphCall(std::string label, cudnnHandle_t handle, Choice& choice, std::vector<CudnnGraph::Argument> arguments)
      : label_(std::move(label)), handle_(handle), choice_(choice), arguments_(std::move(arguments)) {
    for (const auto& argument : arguments_) {
      if (argument.view.buffer != kNoBuffer) buffers.push_back(argument.view.buffer);
    }
  }

  std::string name() const override { return fmt::format("cudnn:{} {}", label_, choice_.best->name); }
  int64_t workspace_bytes() const override { return choice_.best->workspace_bytes; }
  void enqueue(const Context& context) override { execute(*choice_.best, context); }

  void tune(const Context& context, const Race& race) override {
    choice_.tune(context.workspace_bytes, race, [&](const Choice::Engine& engine) { execute(engine, context); });
  }

 private:
  void execute(const Choice::Engine& engine, const Context& context) {
    Shape ids;
    std::vector<void*> pointers;
    for (auto& argument : arguments_) {
      ids.push_back(argument.id);
      pointers.push_back(argument.view.buffer == kNoBuffer ? &argument.scalar : context.address(argument.view));
    }
    const Descriptor pack =
        Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
            .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
            .set_array(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, pointers.size(), pointers.data(), 0)
            .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, context.workspace)
            .finalize();
    check(cudnnBackendExecute(handle_, engine.plan->get(), pack.get()), "cuDNN's " + label_);
  }

  std::string label_;
  cudnnHandle_t handle_;
  Choice& choice_;
  std::vector<CudnnGraph::Argument> arguments_;
};

Cudnn::Cudnn(const Gpu& gpu, cudaStream_t stream, DType dtype) : gpu_(gpu), stream_(stream), dtype_(dtype) {}

Cudnn::~Cudnn() = default;

void Cudnn::start() {
  if (cudnnGetVersion() < kOldestVersion) {
    throw Unsupported("cuDNN {} is too old; put 9.8 or newer first in LD_LIBRARY_PATH", cudnn_version());
  }
  if (gpu_.is_present()) {
    cudnnHandle_t handle = nullptr;
    check(cudnnCreate(&handle), "cudnnCreate");
    handle_.reset(handle);
    check(cudnnSetStream(handle, stream_), "cudnnSetStream");
    return;
  }
  can_compile_ = load_driver_or_stub();
  const std::string& text = gpu_.description;
  properties_ = Descriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)
                    .set_array(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, text.size(), text.data(), 0)
                    .finalize();
}

std::unique_ptr<Call> Cudnn::plan(const std::string& label, Engines engines,
                                  const std::function<void(CudnnGraph&)>& build) {
  if (!handle_ && !properties_) start();
  try {
    CudnnGraph built;
    build(built);
    Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    graph.set_parts(CUDNN_ATTR_OPERATIONGRAPH_OPS, built.operations());
    std::unique_ptr<Choice>& choice = choices_[fmt::format("{} {}", static_cast<int>(engines), graph.signature())];
    if (!choice) choice = std::make_unique<Choice>(*this, graph, engines, built.has_long_sums());
    if (choice->best) return std::make_unique<GraphCall>(label, handle_.get(), *choice, built.arguments());
    last_refusal_ = choice->refusal;
  } catch (const CudnnError& error) {
    last_refusal_ = error.what();
  }
  return nullptr;
}

std::string cudnn_version() { return version_text(cudnnGetVersion()); }

}  // namespace tbench::cuda
