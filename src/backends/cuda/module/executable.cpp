#include "backends/cuda/module/executable.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "backends/cuda/lower/schedule.hpp"
#include "backends/cuda/module/inspector.hpp"
#include "backends/cuda/module/iteration.hpp"
#include "backends/cuda/module/timer.hpp"
#include "backends/cuda/nvidia/nvml.hpp"
#include "backends/cuda/nvidia/pinned.hpp"
#include "backends/user/user_backend.hpp"
#include "base/error.hpp"
#include "graph/needed_work.hpp"
#include "machine/topology.hpp"

namespace tbench::cuda {
namespace {

constexpr std::string_view kUnprovenWarning =
    "the CUDA backend had never run on a GPU when this tbench was made; run tbench-qualify before trusting its figures";

/// The most that tuning offers an engine as workspace.
constexpr int64_t kTuningWorkspace = int64_t{2} << 30;
constexpr std::chrono::milliseconds kBetweenCountsOfProcesses{250};

bool is_set_to(const char* variable, std::string_view value) {
  const char* text = std::getenv(variable);
  return text != nullptr && text == value;
}

std::vector<std::string> warnings_before_running(const Gpu& gpu, DType dtype) {
  std::vector<std::string> warnings{std::string(kUnprovenWarning)};
  if (gpu.is_mig()) {
    warnings.emplace_back(
        "the GPU is a MIG instance: a part of a card, whose power, clock and link to the host it shares with the other "
        "parts");
  }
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
  open_gpu(gpu, index_of(options));
  // A user's kernel may launch on the default stream, which keeps its order only with a blocking stream.
  const unsigned flags = user::names_a_kernel(options.impl) ? cudaStreamDefault : cudaStreamNonBlocking;
  return {std::move(gpu), make_stream(flags), graph.dtype};
}

std::string kernels_of(const CudaSchedule::Stage& stage) {
  std::vector<std::string> names;
  for (const auto& call : stage.kernels) {
    std::string name = call->name();
    if (call->workspace_bytes() >= 1'000'000)
      name += fmt::format(" [workspace {:.0f} MB]", call->workspace_bytes() / 1e6);
    if (names.empty() || names.back() != name) names.push_back(name);
  }
  return names.empty() ? "view" : fmt::format("{}", fmt::join(names, ", "));
}

/// What must outlive the schedule's calls, and so is a base before it. In reverse, this is the order of release: the
/// libraries that calls use, and then memory.
struct Resources {
  Resources(const Graph& graph, const CompileOptions& options)
      : device_(open_device(graph, options)), lowered_(lower_graph(graph, options, device_)) {}

  DeviceMemory memory_, workspace_, ballast_;
  Device device_;
  LoweredGraph lowered_;
};

class CudaExecutable final : private Resources, public ScheduledExecutable<View, std::unique_ptr<Call>> {
 public:
  CudaExecutable(const Graph& graph, const CompileOptions& options)
      : Resources(graph, options),
        ScheduledExecutable(graph, std::move(lowered_.schedule), kAlignment),
        ranks_(options.ranks),
        timer_(device_),
        inspector_(device_),
        warnings_(lowered_.warnings),
        plan_{.device = fmt::format("cuda:{}", index_of(options)),
              .device_name = device_.gpu.name,
              .library_hash = lowered_.library_hash} {
    for (const CudaSchedule::Stage& stage : schedule_.stages) {
      for (const auto& call : stage.kernels) {
        calls_.push_back(call.get());
        if (stage.step.timed) timed_calls_.push_back(call.get());
      }
    }
    device_.kernels.compile(device_.gpu.architecture);
    describe_steps();
    for (const auto& [buffer, memory] : lowered_.feeds) plan_.host_bytes += schedule_.blocks[buffer].bytes;
    if (plan_.device_bytes > device_.gpu.memory) {
      throw Error("the case needs {:.2f} GB of GPU memory, and the {} has {:.2f} GB; make it smaller",
                  plan_.device_bytes / 1e9, device_.gpu.name, device_.gpu.memory / 1e9);
    }
  }

  const Plan& plan() const override {
    plan_.warnings = warnings_;
    if (const auto throttling = watch_ ? watch_->warning() : std::nullopt) plan_.warnings.push_back(*throttling);
    return plan_;
  }

  void allocate() override {
    if (!device_.gpu.is_present()) throw Error("a plan for a GPU that is not here cannot run");
    std::ranges::move(warnings_before_running(device_.gpu, graph_.dtype), std::back_inserter(warnings_));
    context_.stream = device_.stream.get();
    device_.kernels.load();
    device_.communicator.connect(ranks_);
    memory_ = allocate_device(arena_.bytes);
    check(cudaMemsetAsync(memory_.get(), 0, arena_.bytes, context_.stream), "cudaMemsetAsync");
    for (const int64_t offset : arena_.offsets)
      context_.buffers.push_back(static_cast<std::byte*>(memory_.get()) + offset);
    inspector_.allocate(std::ranges::max(graph_.tensors, {}, &Tensor::bytes).bytes());
    allocate_feeds();
    resize_workspace(workspace_needed());
    iteration_.emplace(schedule_, lowered_.overlaps);
    replays_ = std::ranges::all_of(timed_calls_, &Call::can_be_captured);
    if (!replays_) all_streams_ = &timer_.time_all_streams();
    watch_.emplace(device_.gpu);
  }

  void load(const SourceValues& values) override {
    ScheduledExecutable::load(values);
    if (!std::exchange(is_tuned_, true) && all_streams_ == nullptr) {
      tune();
      if (graph_.has_state()) ScheduledExecutable::load(values);
    }
    run_untimed(true);
  }

  void write(TensorId tensor, const HostTensor& values) override {
    ScheduledExecutable::write(tensor, values);
    if (!graph_.is_output(tensor)) run_untimed(graph_.may_be_packed(tensor));
  }

  double run_step(size_t step) override {
    const auto& calls = schedule_.stages.at(step).kernels;
    return timer_.time_calls(calls.size(), [&] { enqueue(calls); });
  }

  std::optional<size_t> fingerprint_on_device(size_t step, TensorId tensor) override {
    return fingerprint_of(schedule_.stages.at(step).tensors.at(tensor));
  }

  std::optional<size_t> output_fingerprint_on_device(TensorId tensor) override {
    return fingerprint_of(schedule_.view_of_output(graph_, tensor));
  }

  bool give_way(size_t step, const std::string& failure) override {
    const CudaSchedule::Stage& stage = schedule_.stages.at(step);
    if (std::ranges::none_of(stage.kernels, &Call::has_runner_up) || varies_against_its_word(step)) return false;
    for (const auto& call : stage.kernels) {
      if (call->has_runner_up()) call->give_way();
    }
    timer_.forget_replays();
    resize_workspace(workspace_needed());
    describe_steps();
    warnings_.push_back(
        fmt::format("a faster kernel failed the check and gave way to {}: {}", kernels_of(stage), failure));
    return true;
  }

  double run(int64_t iterations) override {
    const Timer::Work work = work_of(iterations);
    count_processes();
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
    for (const CudaSchedule::Stage& stage : schedule_.stages) {
      Step& step = plan_.steps.emplace_back(stage.step);
      step.kernel = kernels_of(stage);
      for (const auto& call : stage.kernels) {
        const Arithmetic arithmetic = call->arithmetic();
        step.algorithm_rounding += arithmetic.rounding;
        if (arithmetic.saved_share > 0)
          step.saved_flops += arithmetic.saved_share * needed_flops_of(graph_, graph_.nodes[step.nodes.at(0)]);
      }
    }
    plan_.device_bytes = arena_.bytes + workspace_needed();
  }

  void resize_workspace(int64_t bytes) {
    workspace_.reset();
    workspace_ = allocate_device(bytes);
    context_.workspace = workspace_.get();
    context_.workspace_bytes = bytes;
  }

  void allocate_feeds() {
    bool is_beside_gpu = true;
    for (const auto& [buffer, memory] : lowered_.feeds) {
      PinnedAllocation pinned = allocate_pinned(device_.gpu, schedule_.blocks[buffer].bytes);
      *memory = std::move(pinned.memory);
      is_beside_gpu &= pinned.is_beside_gpu;
    }
    if (is_beside_gpu || topology().numa_nodes < 2) return;
    warnings_.emplace_back(
        "the inputs may lie on another NUMA node than the GPU, from which copies are slower: NVML does not name the "
        "GPU's CPUs, or this process may use none of them");
  }

  /// Runs an iteration, and tunes each call on what the calls before it have left. That also gives each kernel its
  /// first launch, at which it is loaded and NCCL connects, and which must be neither timed nor captured.
  void tune() {
    resize_workspace(std::max(workspace_needed(), std::min(kTuningWorkspace, free_device_bytes() / 2)));
    const Race race = [this](size_t count, const auto& enqueue) { return timer_.race(count, enqueue); };
    for (Call* call : calls_) {
      call->tune(context_, race);
      timer_.time([&] { call->enqueue(context_); });
    }
    resize_workspace(workspace_needed());
    describe_steps();
  }

  size_t fingerprint_of(const View& view) { return inspector_.fingerprint(view, context_.address(view)); }

  /// Whether a step that should always give the same bits gives others now. That is a fault of the GPU or a race in a
  /// kernel, and a change of kernel would only hide it.
  bool varies_against_its_word(size_t step) {
    const CudaSchedule::Stage& stage = schedule_.stages[step];
    if (!std::ranges::all_of(stage.kernels, [](const auto& call) { return call->arithmetic().is_repeatable; }))
      return false;
    const auto fingerprints = [&] {
      std::vector<size_t> all;
      all.reserve(stage.tensors.size());
      for (const auto& [tensor, view] : stage.tensors) all.push_back(fingerprint_of(view));
      return all;
    };
    const std::vector<size_t> before = fingerprints();
    poison(step);
    run_step(step);
    if (fingerprints() == before) return false;
    warnings_.push_back(fmt::format(
        "{} gave other values when it ran again on the same inputs, so the GPU may be faulty", kernels_of(stage)));
    return true;
  }

  void count_processes() {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_count_) return;
    next_count_ = now + kBetweenCountsOfProcesses;
    plan_.gpu_processes = std::max(plan_.gpu_processes, processes_on(device_.gpu));
  }

  void store(const View& view, const HostTensor& values) override {
    const HostTensor stored =
        has_strides(view, row_major_strides(view.shape)) ? values : HostTensor(view.dtype, view.shape);
    const std::span<std::byte> bytes = stored.bytes();
    if (bytes.data() != values.bytes().data()) store_strided(values, view.strides, bytes.data());
    copy_now(context_.buffers[view.buffer], bytes.data(), bytes.size(), context_.stream);
    if (lowered_.feeds.contains(view.buffer))
      std::memcpy(lowered_.feeds[view.buffer]->get(), bytes.data(), bytes.size());
  }

  HostTensor fetch(const View& view, const Tensor& /*tensor*/) override {
    return inspector_.fetch(view, context_.address(view));
  }

  void fill(BlockId block, std::byte value) override {
    check(cudaMemsetAsync(context_.buffers[block], static_cast<int>(value), schedule_.blocks[block].bytes,
                          context_.stream),
          "cudaMemsetAsync");
  }

  /// What calls prepare may depend on the weights, and under `backward` on the inputs too.
  void run_untimed(bool prepare) {
    timer_.time([&] {
      for (const CudaSchedule::Stage& stage : schedule_.stages) {
        if (!stage.step.timed) enqueue(stage.kernels);
      }
      if (!prepare) return;
      for (Call* call : calls_) call->prepare(context_);
    });
  }

  Timer::Work work_of(int64_t iterations) {
    try {
      if (replays_) return timer_.replay(iterations, timed_calls_.size(), [&] { iteration_->enqueue(context_); });
    } catch (const Error& error) {
      replays_ = false;
      warnings_.push_back(
          fmt::format("the kernels are launched one by one, so the times include gaps between them: "
                      "they could not be recorded as a CUDA graph ({})",
                      error.what()));
    }
    return [this, iterations, after_call = fence_between_calls()] {
      for (int64_t done = 0; done < iterations; ++done) iteration_->enqueue(context_, after_call);
    };
  }

  /// Keeps the calls of a kernel with streams of its own from overlapping. It takes time, so other kernels get none.
  Timer::Work fence_between_calls() {
    if (all_streams_ == nullptr) return {};
    if (!has_own_streams_)
      has_own_streams_ = timer_.leaves_work_elsewhere([&] { timed_calls_.back()->enqueue(context_); });
    return *has_own_streams_ ? Timer::Work([this] { all_streams_->fence(); }) : Timer::Work();
  }

  Ranks* ranks_;
  Timer timer_;
  Inspector inspector_;
  std::optional<Iteration> iteration_;
  Context context_;
  std::vector<Call*> calls_, timed_calls_;
  bool is_tuned_ = false;
  bool replays_ = false;
  AllStreams* all_streams_ = nullptr;  ///< only for a user's kernel
  std::optional<bool> has_own_streams_;
  std::chrono::steady_clock::time_point next_count_;
  std::optional<ThrottleWatch> watch_;
  std::vector<std::string> warnings_;
  mutable Plan plan_;
};

}  // namespace

std::unique_ptr<Executable> make_executable(const Graph& graph, const CompileOptions& options) {
  return std::make_unique<CudaExecutable>(graph, options);
}

}  // namespace tbench::cuda
