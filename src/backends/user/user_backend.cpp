#include "backends/user/user_backend.hpp"

#include <algorithm>
#include <chrono>

#include "backends/user/kernel_call.hpp"
#include "backends/user/kernel_memory.hpp"
#include "backends/user/kernel_tensors.hpp"
#include "machine/cache_flush.hpp"

namespace tbench::user {
namespace {

class UserExecutable final : public Executable, public Stepper {
 public:
  UserExecutable(const Graph& graph, const CompileOptions& options)
      : graph_(graph),
        tensors_(graph, options.copy_inputs),
        call_(graph, options),
        plan_{.device = "cpu:0",
              .steps = tensors_.feeding_steps(),
              .host_bytes = tensors_.total_bytes(),
              .library_hash = call_.library().hash} {
    plan_.steps.push_back(call_.step());
  }

  const Plan& plan() const override { return plan_; }

  void allocate() override {
    tensors_.allocate();
    std::vector<void*> addresses(tensors_.size());
    for (size_t i = 0; i < addresses.size(); ++i) addresses[i] = tensors_[i].data();
    call_.bind(addresses, {kDLCPU, 0});
  }

  void load(const SourceValues& values) override {
    for (size_t input = 0; input < tensors_.input_count(); ++input) store(input, values(tensors_.id(input)));
    prepare_if_stale();
  }

  void write(TensorId id, const HostTensor& values) override {
    store(tensors_.argument_of(id), values);
    prepare_if_stale();
  }

  HostTensor output(TensorId id) override {
    tensors_.check_inputs(call_.library().symbol);
    return tensors_.load(tensors_.argument_of(id));
  }

  void poison_outputs() override { tensors_.poison_outputs(); }

  /// The kernel itself is opaque; only the copies of `feed: copy` are steps apart from it.
  Stepper* stepper() override { return feeds() == 0 ? nullptr : this; }
  HostTensor read(size_t /*step*/, TensorId id) override { return output(id); }
  void poison(size_t step) override {
    if (step == feeds()) poison_outputs();
  }

  double run_step(size_t step) override {
    return step < feeds() ? timed(1, [&] { tensors_.feed(step); }) : timed(1, [&] { call_(); });
  }

  double run(int64_t iterations) override {
    if (feeds() == 0) return timed(iterations, [&] { call_(); });
    return timed(iterations, [&] {
      for (size_t step = 0; step < feeds(); ++step) tensors_.feed(step);
      call_();
    });
  }

  void evict_caches() override {
    kernel_memory_.for_each_range(flush_from_caches);
    call_.warm_descriptions();
  }

  std::vector<std::span<const std::byte>> host_memory() const override { return tensors_.host_memory(); }

 private:
  size_t feeds() const { return tensors_.fed().size(); }

  template <class Work>
  double timed(int64_t iterations, Work work) {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t i = 0; i < iterations; ++i) work();
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    tensors_.check_guards(call_.library().symbol);
    return seconds.count();
  }

  void store(size_t argument, const HostTensor& values) {
    stale_ |= tensors_.store(argument, values) && graph_.may_be_packed(tensors_.id(argument));
  }

  /// `_prepare` sees activations of the right kind but in another order, so that work which it does ahead is wrong.
  void prepare_if_stale() {
    if (!std::exchange(stale_, false)) return;
    swap_halves_of_activations();
    call_.prepare();
    swap_halves_of_activations();
  }

  void swap_halves_of_activations() {
    for (size_t input = 0; input < tensors_.input_count(); ++input) {
      if (graph_.may_be_packed(tensors_.id(input))) continue;
      const int64_t half = tensors_.tensor(input).elements() / 2 * size_of(tensors_.tensor(input).dtype);
      std::ranges::swap_ranges(tensors_[input].first(half), tensors_[input].last(half));
    }
  }

  const Graph& graph_;
  KernelTensors tensors_;
  KernelMemory kernel_memory_;  ///< before `call_`, which loads the library
  KernelCall call_;             ///< after `tensors_`, which `_destroy` may still read
  bool stale_ = true;           ///< `_prepare` has not seen the present weights
  Plan plan_;
};

}  // namespace

std::unique_ptr<Executable> compile(const Graph& graph, const CompileOptions& options) {
  return std::make_unique<UserExecutable>(graph, options);
}

}  // namespace tbench::user
