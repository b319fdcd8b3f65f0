#include "backends/cuda/module/executable.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "backends/cuda/lower/schedule.hpp"
#include "backends/cuda/module/timer.hpp"
#include "backends/cuda/nvidia/nvml.hpp"
#include "backends/user/user_backend.hpp"
#include "base/error.hpp"
#include "base/strided.hpp"

namespace tbench::cuda {
namespace {

constexpr std::string_view kUnprovenWarning =
    "the CUDA backend had never run on a GPU when this tbench was made; run tbench-qualify before trusting its figures";

/// The most that tuning offers an engine as workspace.
constexpr int64_t kTuningWorkspace = int64_t{2} << 30;

bool is_set_to(const char* variable, std::string_view value) {
  const char* text = std::getenv(variable);
  return text != nullptr && text == value;
}

std::vector<std::string> warnings_before_running(DType dtype) {
  std::vector<std::string> warnings{std::string(kUnprovenWarning)};
  if (dtype == DType::tf32 && is_set_to("NVIDIA_TF32_OVERRIDE", "0")) {
    warnings.emplace_back("NVIDIA_TF32_OVERRIDE=0 forbids TF32, so these are the times of f32; unset it");
  }
  if (is_set_to("CUDA_LAUNCH_BLOCKING", "1")) {
    warnings.emplace_back("CUDA_LAUNCH_BLOCKING=1 makes each launch wait, so the times include the host's; unset it");
  }
  return warnings;
}

int index_of(const CompileOptions& options) {
  return options.device_index + (options.ranks != nullptr ? options.ranks->local_rank() : 0);
}

Device open_device(const Graph& graph, const CompileOptions& options) {
  if (!options.absent_gpu.empty()) return {absent_gpu(options.absent_gpu), nullptr, graph.dtype};
  Gpu gpu = find_gpu(index_of(options));
  check(cudaSetDevice(index_of(options)), "cudaSetDevice");
  // A user's kernel may launch on the default stream. Only a blocking stream's events would wait for that work.
  const unsigned flags = user::names_a_kernel(options.impl) ? cudaStreamDefault : cudaStreamNonBlocking;
  return {std::move(gpu), make_stream(flags), graph.dtype};
}

std::string kernels_of(const Stage& stage) {
  std::vector<std::string> names;
  for (const auto& call : stage.calls) {
    std::string name = call->name();
    if (call->workspace_bytes() >= 1'000'000)
      name += fmt::format(" [workspace {:.0f} MB]", call->workspace_bytes() / 1e6);
    if (names.empty() || names.back() != name) names.push_back(name);
  }
  return names.empty() ? "view" : fmt::format("{}", fmt::join(names, ", "));
}

/// `bytes` is the view's buffer. A view is either all of it, or repeats it along axes whose stride is 0.
std::vector<float> values_in(const std::vector<std::byte>& bytes, const View& view) {
  Shape stored = view.shape;
  for (size_t axis = 0; axis < stored.size(); ++axis) {
    if (view.strides[axis] == 0) stored[axis] = 1;
  }
  std::vector<float> distinct = load_strided(bytes.data(), stored, view.dtype, view.strides);
  if (stored == view.shape) return distinct;
  std::vector<float> values(element_count(view.shape));
  for_each_offset(view.shape, row_major_strides(view.shape), broadcast_strides(stored),
                  [&](int64_t to, int64_t from) { values[to] = distinct[from]; });
  return values;
}

class CudaExecutable final : public Executable {
 public:
  CudaExecutable(const Graph& graph, const CompileOptions& options)
      : graph_(graph),
        ranks_(options.ranks),
        device_(open_device(graph, options)),
        schedule_(schedule_graph(graph, options, device_)),
        layout_(lay_out_buffers(graph, schedule_)),
        timer_(device_),
        plan_{.device = fmt::format("cuda:{}", index_of(options)),
              .device_name = device_.gpu.name,
              .library_hash = schedule_.library_hash} {
    for (const Stage& stage : schedule_.stages) {
      for (const auto& call : stage.calls) {
        calls_.push_back(call.get());
        if (stage.step.timed) timed_calls_.push_back(call.get());
      }
    }
    device_.kernels.compile(device_.gpu.architecture);
    describe_steps();
    for (const auto& [input, memory] : schedule_.feeds) plan_.host_bytes += graph.tensors[input].bytes();
    if (plan_.device_bytes > device_.gpu.memory) {
      throw Error("the case needs {:.2f} GB of GPU memory, and the {} has {:.2f} GB; make it smaller",
                  plan_.device_bytes / 1e9, device_.gpu.name, device_.gpu.memory / 1e9);
    }
    replays_ = std::ranges::all_of(timed_calls_, &Call::can_be_captured);
  }

  const Plan& plan() const override {
    plan_.warnings = warnings_;
    if (const auto throttling = watch_ ? watch_->warning() : std::nullopt) plan_.warnings.push_back(*throttling);
    return plan_;
  }

  void allocate() override {
    if (!device_.gpu.is_present()) throw Error("a plan for a GPU that is not here cannot run");
    warnings_ = warnings_before_running(graph_.dtype);
    context_.stream = device_.stream.get();
    device_.kernels.load();
    device_.communicator.connect(ranks_);
    arena_ = allocate_device(layout_.bytes);
    check(cudaMemsetAsync(arena_.get(), 0, layout_.bytes, context_.stream), "cudaMemsetAsync");
    for (const int64_t offset : layout_.offsets)
      context_.buffers.push_back(static_cast<std::byte*>(arena_.get()) + offset);
    for (auto& [input, memory] : schedule_.feeds) memory = allocate_pinned(graph_.tensors[input].bytes());
    tune();
    // Kernels are loaded, and NCCL connects, at their first launch, which must be neither timed nor captured.
    if (replays_) timer_.time([&] { enqueue(calls_); });
    watch_.emplace(device_.gpu);
  }

  void load(const SourceValues& values) override {
    for (const TensorId source : graph_.sources()) set_source(source, values(source));
    for (const Constant& constant : schedule_.constants) upload(constant.view, constant.values(values));
    run_untimed(true);
  }

  void write(TensorId tensor, std::span<const float> values) override {
    if (graph_.is_output(tensor)) return void(upload(schedule_.views[tensor], values));
    set_source(tensor, values);
    run_untimed(graph_.may_be_packed(tensor));
  }

  std::vector<float> read(size_t /*step*/, TensorId tensor) override {
    const View& view = schedule_.views.at(tensor);
    if (view.buffer == kNoBuffer) throw Error("{} stays inside a kernel", graph_.tensors[tensor].name);
    std::vector<std::byte> bytes(schedule_.buffer_bytes[view.buffer]);
    copy_now(bytes.data(), context_.buffers[view.buffer], bytes.size(), context_.stream);
    return values_in(bytes, view);
  }

  void poison(size_t step) override {
    const Border& border = schedule_.stages.at(step).border;
    for (const TensorId output : border.outputs) {
      const BufferId buffer = schedule_.views[output].buffer;
      const auto shares_it = [&](TensorId input) { return schedule_.views[input].buffer == buffer; };
      if (std::ranges::any_of(border.inputs, shares_it)) continue;
      // All ones is a NaN in every floating-point dtype.
      check(cudaMemsetAsync(context_.buffers[buffer], 0xff, schedule_.buffer_bytes[buffer], context_.stream),
            "cudaMemsetAsync");
    }
  }

  double run_step(size_t step) override {
    const auto& calls = schedule_.stages.at(step).calls;
    return timer_.time_calls(calls.size(), [&] { enqueue(calls); });
  }

  double run(int64_t iterations) override {
    const Timer::Work work = work_of(iterations);
    // Ranks take unequal times to record graphs and load values. The early ones would count their wait in the sum.
    device_.communicator.meet();
    watch_->set_busy(true);
    const double seconds = timer_.time(work);
    watch_->set_busy(false);
    return seconds;
  }

  void evict_caches() override {
    const int64_t bytes = 2 * device_.gpu.l2_bytes;
    if (!ballast_) ballast_ = allocate_device(bytes);
    check(cudaMemsetAsync(ballast_.get(), 0, bytes, context_.stream), "cudaMemsetAsync");
  }

  std::vector<std::span<const std::byte>> host_memory() const override { return {}; }

 private:
  void enqueue(const auto& calls) {
    for (const auto& call : calls) call->enqueue(context_);
  }

  int64_t workspace_needed() const {
    int64_t bytes = 0;
    for (const Call* call : calls_) bytes = std::max(bytes, call->workspace_bytes());
    return bytes;
  }

  void describe_steps() {
    plan_.steps.clear();
    for (const Stage& stage : schedule_.stages) plan_.steps.emplace_back(stage.step).kernel = kernels_of(stage);
    plan_.device_bytes = layout_.bytes + workspace_needed();
  }

  void resize_workspace(int64_t bytes) {
    workspace_.reset();
    workspace_ = allocate_device(bytes);
    context_.workspace = workspace_.get();
    context_.workspace_bytes = bytes;
  }

  void tune() {
    resize_workspace(std::max(workspace_needed(), std::min(kTuningWorkspace, free_device_bytes() / 2)));
    const Race race = [this](size_t count, const auto& enqueue) { return timer_.race(count, enqueue); };
    for (Call* call : calls_) call->tune(context_, race);
    resize_workspace(workspace_needed());
    describe_steps();
  }

  /// Returns the bytes as they lie on the GPU.
  std::vector<std::byte> upload(const View& view, std::span<const float> values) {
    std::vector<std::byte> bytes(schedule_.buffer_bytes[view.buffer]);
    store_strided(values, view.shape, view.dtype, view.strides, bytes.data());
    copy_now(context_.buffers[view.buffer], bytes.data(), bytes.size(), context_.stream);
    return bytes;
  }

  void set_source(TensorId source, std::span<const float> values) {
    const std::vector<std::byte> bytes = upload(schedule_.views[source], values);
    if (schedule_.feeds.contains(source)) std::memcpy(schedule_.feeds[source].get(), bytes.data(), bytes.size());
  }

  /// What calls prepare may depend on the weights, and under `backward` on the inputs too.
  void run_untimed(bool prepare) {
    timer_.time([&] {
      for (const Stage& stage : schedule_.stages) {
        if (!stage.step.timed) enqueue(stage.calls);
      }
      if (!prepare) return;
      for (Call* call : calls_) call->prepare(context_);
    });
  }

  Timer::Work work_of(int64_t iterations) {
    try {
      if (replays_) return timer_.replay(iterations, timed_calls_.size(), [&] { enqueue(timed_calls_); });
    } catch (const Error& error) {
      replays_ = false;
      warnings_.push_back(
          fmt::format("the kernels are launched one by one, so the times include gaps between them: "
                      "they could not be recorded as a CUDA graph ({})",
                      error.what()));
    }
    return [this, iterations] {
      for (int64_t done = 0; done < iterations; ++done) enqueue(timed_calls_);
    };
  }

  // In reverse, this is the order of release: CUDA graphs, calls, the libraries that they use, and then memory.
  const Graph& graph_;
  Ranks* ranks_;
  DeviceMemory arena_, workspace_, ballast_;
  Device device_;
  Schedule schedule_;
  ArenaLayout layout_;
  Timer timer_;
  Context context_;
  std::vector<Call*> calls_, timed_calls_;
  bool replays_ = false;
  std::optional<ThrottleWatch> watch_;
  std::vector<std::string> warnings_;
  mutable Plan plan_;
};

}  // namespace

std::unique_ptr<Executable> make_executable(const Graph& graph, const CompileOptions& options) {
  return std::make_unique<CudaExecutable>(graph, options);
}

}  // namespace tbench::cuda
