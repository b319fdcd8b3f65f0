#include "backends/user/user_backend.hpp"

#include <algorithm>
#include <chrono>

#include "backends/user/guarded_buffers.hpp"
#include "backends/user/kernel_call.hpp"
#include "backends/user/kernel_memory.hpp"
#include "base/error.hpp"
#include "machine/cache_flush.hpp"

namespace tbench::user {
namespace {

size_t fingerprint_of(std::span<const std::byte> bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

/// The inputs that `feed: copy` copies, by their place among the kernel's arguments.
std::vector<size_t> fed_inputs(const Graph& graph, bool copy_inputs) {
  const std::vector<TensorId> sources = graph.sources();
  std::vector<size_t> fed;
  for (size_t i = 0; copy_inputs && i < sources.size(); ++i) {
    if (graph.tensors[sources[i]].role == Role::input) fed.push_back(i);
  }
  return fed;
}

/// A buffer for each argument, and then one for each fed input to be copied from.
std::vector<int64_t> buffer_sizes(const Graph& graph, const std::vector<size_t>& fed) {
  std::vector<int64_t> sizes;
  for (const TensorId id : graph.sources()) sizes.push_back(graph.tensors[id].bytes());
  for (const TensorId id : graph.outputs) sizes.push_back(graph.tensors[id].bytes());
  for (const size_t input : fed) sizes.push_back(int64_t{sizes[input]});
  return sizes;
}

class UserExecutable final : public Executable, public Stepper {
 public:
  UserExecutable(const Graph& graph, const CompileOptions& options)
      : graph_(graph),
        fed_(fed_inputs(graph, options.copy_inputs)),
        buffers_(buffer_sizes(graph, fed_)),
        call_(graph, options),
        fingerprints_(call_.input_count()),
        plan_{.device = "cpu:0", .host_bytes = buffers_.total_bytes(), .library_hash = call_.library().hash} {
    for (const size_t input : fed_) plan_.steps.push_back({.label = "copy " + tensor(input).name, .kernel = "memcpy"});
    plan_.steps.push_back(call_.step());
  }

  const Plan& plan() const override { return plan_; }

  void allocate() override {
    buffers_.allocate();
    std::vector<void*> addresses(arguments());
    for (size_t i = 0; i < arguments(); ++i) addresses[i] = buffers_[i].data();
    call_.bind(addresses, {kDLCPU, 0});
  }

  void load(const SourceValues& values) override {
    for (size_t input = 0; input < call_.input_count(); ++input) set_input(input, values(call_.arguments()[input]));
    prepare_if_stale();
  }

  void write(TensorId id, const HostTensor& values) override {
    if (graph_.is_output(id)) return store(argument_of(id), values);
    set_input(argument_of(id), values);
    prepare_if_stale();
  }

  HostTensor output(TensorId id) override {
    check_inputs();
    const size_t argument = argument_of(id);
    return load_strided(buffers_[argument].data(), tensor(argument).dtype, tensor(argument).shape, graph_.strides(id));
  }

  void poison_outputs() override {
    for (size_t i = call_.input_count(); i < arguments(); ++i)
      std::ranges::fill(buffers_[i], poison_of(tensor(i).dtype));
  }

  /// The kernel itself is opaque; only the copies of `feed: copy` are steps apart from it.
  Stepper* stepper() override { return fed_.empty() ? nullptr : this; }
  HostTensor read(size_t /*step*/, TensorId id) override { return output(id); }
  void poison(size_t step) override {
    if (step == fed_.size()) poison_outputs();
  }

  double run_step(size_t step) override {
    return step < fed_.size() ? timed(1, [&] { feed(step); }) : timed(1, [&] { call_(); });
  }

  double run(int64_t iterations) override {
    if (fed_.empty()) return timed(iterations, [&] { call_(); });
    return timed(iterations, [&] {
      for (size_t step = 0; step < fed_.size(); ++step) feed(step);
      call_();
    });
  }

  void evict_caches() override {
    kernel_memory_.for_each_range(flush_from_caches);
    call_.warm_descriptions();
  }

  std::vector<std::span<const std::byte>> host_memory() const override {
    std::vector<std::span<const std::byte>> memory(arguments() + fed_.size());
    for (size_t i = 0; i < memory.size(); ++i) memory[i] = buffers_[i];
    return memory;
  }

 private:
  size_t arguments() const { return call_.arguments().size(); }
  const Tensor& tensor(size_t argument) const { return graph_.tensors[call_.arguments()[argument]]; }

  size_t argument_of(TensorId id) const {
    const size_t argument = std::ranges::find(call_.arguments(), id) - call_.arguments().begin();
    if (argument == arguments()) throw Error("'{}' stays inside the user's kernel", graph_.tensors[id].name);
    return argument;
  }

  template <class Work>
  double timed(int64_t iterations, Work work) {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t i = 0; i < iterations; ++i) work();
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    check_guards();
    return seconds.count();
  }

  void feed(size_t step) { std::ranges::copy(buffers_[arguments() + step], buffers_[fed_[step]].begin()); }

  void store(size_t argument, const HostTensor& values) {
    store_strided(values, graph_.strides(call_.arguments()[argument]), buffers_[argument].data());
  }

  void set_input(size_t input, const HostTensor& values) {
    store(input, values);
    const std::span<std::byte> memory = buffers_[input];
    const size_t step = std::ranges::find(fed_, input) - fed_.begin();
    if (step < fed_.size()) std::ranges::copy(memory, buffers_[arguments() + step].begin());
    const size_t fingerprint = fingerprint_of(memory);
    stale_ |= std::exchange(fingerprints_[input], fingerprint) != fingerprint &&
              graph_.may_be_packed(call_.arguments()[input]);
  }

  /// `_prepare` sees activations of the right kind but in another order, so that work which it does ahead is wrong.
  void prepare_if_stale() {
    if (!std::exchange(stale_, false)) return;
    swap_halves_of_activations();
    call_.prepare();
    swap_halves_of_activations();
  }

  void swap_halves_of_activations() {
    for (size_t input = 0; input < call_.input_count(); ++input) {
      if (graph_.may_be_packed(call_.arguments()[input])) continue;
      const int64_t half = tensor(input).elements() / 2 * size_of(tensor(input).dtype);
      std::ranges::swap_ranges(buffers_[input].first(half), buffers_[input].last(half));
    }
  }

  void check_inputs() const {
    for (size_t input = 0; input < call_.input_count(); ++input) {
      if (fingerprint_of(buffers_[input]) == fingerprints_[input]) continue;
      throw Error("{} wrote to {}; inputs must stay as they are, so that every iteration does the same work",
                  call_.library().symbol, describe(input));
    }
  }

  void check_guards() const {
    if (const auto breach = buffers_.find_breach()) {
      throw Error("{} wrote {} of {}; check its loops' bounds and tails", call_.library().symbol,
                  breach->before ? "before the start" : "past the end", describe(breach->buffer));
    }
  }

  std::string describe(size_t buffer) const {
    const size_t argument = buffer < arguments() ? buffer : fed_[buffer - arguments()];
    const size_t inputs = call_.input_count();
    return fmt::format("{}[{}] ({}, {})", argument < inputs ? "inputs" : "outputs",
                       argument < inputs ? argument : argument - inputs, shape_text(tensor(argument).shape),
                       name_of(tensor(argument).dtype));
  }

  const Graph& graph_;
  std::vector<size_t> fed_;
  GuardedBuffers buffers_;
  KernelMemory kernel_memory_;  ///< before `call_`, which loads the library
  KernelCall call_;             ///< after `buffers_`, which `_destroy` may still read
  std::vector<size_t> fingerprints_;
  bool stale_ = true;  ///< `_prepare` has not seen the present weights
  Plan plan_;
};

}  // namespace

std::unique_ptr<Executable> compile(const Graph& graph, const CompileOptions& options) {
  return std::make_unique<UserExecutable>(graph, options);
}

}  // namespace tbench::user
