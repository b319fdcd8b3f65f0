#include "backends/cuda/nvidia/cudnn.hpp"

#include <algorithm>
#include <cmath>

#include "backends/cuda/nvidia/nvrtc.hpp"

namespace tbench::cuda {
namespace {

/// The first that plans without a device.
constexpr size_t kOldestVersion = 90800;
/// What tuning may spend on building plans. An engine that is compiled at run time takes about a second.
constexpr int kTuningBudget = 10;
constexpr int kCostOfCompiling = 4;
/// An algorithm that rounds by more would leave the check too little to find.
constexpr double kMostRounding = 0x1p-5;

struct TransformFacts {
  std::string_view name;
  /// How far it can move an element, in roundings of its transformed tiles. For Winograd's, the largest error of a
  /// NumPy model with the usual interpolation points (2, 35 and 47,000), up to a power of two. An engine that needs
  /// more fails the check, and gives way.
  double roundings;
  /// The multiplications that it needs at least for an output and a channel, whatever the kernel's size.
  double multiplications;
};
/// In the order of CudnnEngine::Transform.
constexpr TransformFacts kTransforms[] = {{"", 0, INFINITY},
                                          {"Winograd 4x4", 4, 16.0 / 4},
                                          {"Winograd 6x6", 64, 36.0 / 16},
                                          {"Winograd 13x13", 65536, 169.0 / 81},
                                          {"FFT", 16, 2}};

const TransformFacts& facts_of(const CudnnEngine& engine) { return kTransforms[static_cast<int>(engine.transform)]; }

double rounding_of(const CudnnEngine& engine, DType dtype) {
  const int digits = dtype == DType::f32 ? 24 : (dtype == DType::bf16 ? 8 : 11);
  return std::ldexp(facts_of(engine).roundings, -digits);
}

/// Whether it computes the sum as it is written, so that the others can give way to it.
bool is_direct(const CudnnEngine& engine) {
  return engine.transform == CudnnEngine::Transform::none && !engine.narrows_sums;
}

void check_cudnn(cudnnStatus_t status, std::string_view call) {
  if (status != CUDNN_STATUS_SUCCESS) throw Error("{} failed: {}", call, cudnnGetErrorString(status));
}

}  // namespace

/// The engines that can do one graph.
class Cudnn::Choice {
 public:
  struct Built {
    size_t index;
    int64_t workspace_bytes;
  };

  Choice(std::unique_ptr<CudnnGraph> described, DType dtype, Engines engines)
      : graph(std::move(described)), dtype(dtype), may_fall_back_(engines == Engines::any) {
    find(false);
    build_until(INT64_MAX, [&] { return !ranking.empty(); });
  }

  void tune(int64_t workspace_bytes, const Race& race, const std::function<void(size_t index)>& enqueue) {
    if (std::exchange(tuned_, true)) return;
    for (int spent = 0; spent < kTuningBudget && next_ < graph->engines().size(); ++next_) {
      if (!is_allowed(graph->engines()[next_])) continue;
      spent += graph->engines()[next_].is_compiled_at_run_time ? kCostOfCompiling : 1;
      build(next_, workspace_bytes);
    }
    only_direct_ = true;
    build_until(workspace_bytes,
                [&] { return std::ranges::any_of(ranking, [&](Built one) { return is_direct(engine(one)); }); });
    ranking = ranked(ranking, race(ranking.size(), [&](size_t place) { enqueue(ranking[place].index); }));
  }

  const CudnnEngine& engine(Built built) const { return graph->engines()[built.index]; }

  const std::unique_ptr<CudnnGraph> graph;
  const DType dtype;
  /// The heuristics' first, and after tuning all that ran, fastest first.
  std::vector<Built> ranking;
  std::string refusal = "it lists no engine that is exact enough";

 private:
  /// Leaves out only what is sure to fail the check, or is not the case's dtype.
  bool is_allowed(const CudnnEngine& engine) const {
    const CudnnConvolution* convolution = graph->convolution();
    const bool sums_over_batch =
        convolution != nullptr && convolution->direction == CudnnConvolution::Direction::backward_weights;
    if (engine.narrows_inputs || (engine.uses_tensor_cores && dtype == DType::f32)) return false;
    if (engine.narrows_sums && sums_over_batch && is_half(dtype)) return false;
    return rounding_of(engine, dtype) <= kMostRounding && (is_direct(engine) || !only_direct_);
  }

  void find(bool as_fallback) {
    try {
      graph->find_engines(as_fallback);
    } catch (const CudnnRefusal& error) {
      refusal = error.what();
    }
  }

  void build(size_t index, int64_t most_workspace) {
    try {
      if (const int64_t bytes = graph->build(index); bytes <= most_workspace) ranking.push_back({index, bytes});
    } catch (const CudnnRefusal& error) {
      refusal = error.what();
    }
  }

  void build_until(int64_t most_workspace, const std::function<bool()>& is_enough) {
    for (; !is_enough(); ++next_) {
      if (next_ == graph->engines().size() && std::exchange(may_fall_back_, false)) find(true);
      if (next_ == graph->engines().size()) return;
      if (is_allowed(graph->engines()[next_])) build(next_, most_workspace);
    }
  }

  bool may_fall_back_;
  size_t next_ = 0;  ///< the first of the graph's engines that has not been looked at
  bool only_direct_ = false;
  bool tuned_ = false;
};

class Cudnn::GraphCall : public Call {
 public:
  GraphCall(std::string label, Choice& choice, std::vector<View> arguments)
      : label_(std::move(label)), choice_(choice), arguments_(std::move(arguments)) {
    for (const View& argument : arguments_) buffers.push_back(argument.buffer);
  }

  std::string name() const override {
    if (!is_confirmed()) return fmt::format("cudnn:{} (unconfirmed)", label_);
    const std::string_view note = engine().narrows_sums && facts_of(engine()).name.empty() && is_half(choice_.dtype)
                                      ? "narrow sums"
                                      : facts_of(engine()).name;
    return fmt::format("cudnn:{} {}{}", label_, engine().name, note.empty() ? "" : fmt::format(" ({})", note));
  }

  int64_t workspace_bytes() const override { return is_confirmed() ? choice_.ranking[place_].workspace_bytes : 0; }
  void enqueue(const Context& context) override { execute(choice_.ranking[place_].index, context); }

  void tune(const Context& context, const Race& race) override {
    choice_.tune(context.workspace_bytes, race, [&](size_t index) { execute(index, context); });
  }

  bool has_runner_up() const override { return place_ + 1 < choice_.ranking.size(); }
  void give_way() override { ++place_; }

  Arithmetic arithmetic() const override {
    if (!is_confirmed()) return {};
    const CudnnConvolution* convolution = choice_.graph->convolution();
    const double taps = convolution != nullptr ? convolution->window.taps() : 1;
    return {.rounding = rounding_of(engine(), choice_.dtype),
            .saved_share = std::max(0.0, 1 - facts_of(engine()).multiplications / taps),
            .is_repeatable = !engine().adds_in_any_order};
  }

 private:
  bool is_confirmed() const { return !choice_.ranking.empty(); }
  const CudnnEngine& engine() const { return choice_.engine(choice_.ranking[place_]); }

  void execute(size_t index, const Context& context) {
    std::vector<void*> addresses(arguments_.size());
    std::ranges::transform(arguments_, addresses.begin(), [&](const View& view) { return context.address(view); });
    try {
      choice_.graph->execute(index, addresses, context.workspace);
    } catch (const CudnnRefusal& error) {
      throw Error("cuDNN's {} failed: {}", label_, error.what());
    }
  }

  std::string label_;
  Choice& choice_;
  std::vector<View> arguments_;
  size_t place_ = 0;  ///< in the ranking; its own, since the calls before it have passed the check with theirs
};

Cudnn::Cudnn(const Gpu& gpu, cudaStream_t stream, DType dtype) : gpu_(gpu), stream_(stream), dtype_(dtype) {}

Cudnn::~Cudnn() = default;

void Cudnn::start() {
  if (cudnnGetVersion() < kOldestVersion) {
    throw Unsupported("cuDNN {} is too old; put 9.8 or newer first in LD_LIBRARY_PATH", cudnn_version());
  }
  if (!gpu_.is_present()) {
    can_compile_ = load_driver_or_stub();
    return;
  }
  cudnnHandle_t handle = nullptr;
  check_cudnn(cudnnCreate(&handle), "cudnnCreate");
  handle_.reset(handle);
  check_cudnn(cudnnSetStream(handle, stream_), "cudnnSetStream");
}

std::unique_ptr<Call> Cudnn::plan(const std::string& label, Engines engines,
                                  const std::function<void(CudnnGraph&)>& describe) {
  if (choices_.empty()) start();
  auto graph = std::make_unique<CudnnGraph>(gpu_, handle_.get());
  describe(*graph);
  std::vector<View> arguments = graph->arguments();
  std::unique_ptr<Choice>& choice = choices_[fmt::format("{} {}", static_cast<int>(engines), graph->signature())];
  if (!choice) choice = std::make_unique<Choice>(std::move(graph), dtype_, engines);
  if (!choice->ranking.empty() || (engines == Engines::compiled && !can_compile_))
    return std::make_unique<GraphCall>(label, *choice, std::move(arguments));
  last_refusal_ = choice->refusal;
  return nullptr;
}

std::string cudnn_version() { return version_text(cudnnGetVersion()); }

}  // namespace tbench::cuda
