#include "backends/python/python_call.hpp"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <numeric>

#include "backends/python/case_description.hpp"
#include "backends/python/interpreter.hpp"
#include "base/error.hpp"
#include "base/user_code.hpp"
#include "graph/opaque.hpp"
#include "machine/cache_flush.hpp"
#include "machine/idle_threads.hpp"

namespace tbench::python {
namespace {

constexpr std::string_view kUntriedOnGpu =
    "Python cases had never run on a GPU when this tbench was made; run tbench-qualify before trusting their figures";

HostTensor copy_of(const Params& lent) {
  const DType dtype = dtype_named(lent.text("dtype"));
  const Shape shape = lent.integers("shape");
  if (element_count(shape) == 0) return {dtype, shape};
  const auto* address = reinterpret_cast<const void*>(lent.integer("address"));  // NOLINT(performance-no-int-to-ptr)
  return load_strided(address, dtype, shape, lent.integers("strides"));
}

/// Other numbers of the same signs and in the same order, so that they suit the function as well.
HostTensor shrunk(const HostTensor& values) {
  if (!is_float(values.dtype())) return values;
  std::vector<float> floats = values.floats();
  for (float& value : floats) value *= 0.625F;
  return {values.dtype(), values.shape(), floats};
}

}  // namespace

PythonCall::PythonCall(const Graph& graph, const CompileOptions& options)
    : graph_(graph),
      options_(options),
      tensors_(graph, options.copy_inputs),
      memory_(user::KernelMemory::Spares::libraries),
      is_users_(!runs_in_pytorch(options.params)) {
  const Params opened(ask("open", describe_case(graph, options)));
  const std::string& device = interpreter().device;
  label_ = opened.text("label");
  plan_ = {.device = device == "cpu" ? "cpu:0" : device,
           .steps = tensors_.feeding_steps(),
           .host_bytes = tensors_.total_bytes(),
           .library_hash = opened.text("hash"),
           .warnings = opened.texts("warnings")};
  if (!on_host()) {
    plan_.device_bytes = plan_.host_bytes;
    plan_.warnings.emplace_back(kUntriedOnGpu);
  }
  Step& step = plan_.steps.emplace_back(Step{
      .nodes = std::vector<NodeId>(graph.nodes.size()), .kernel = opened.text("kernel"), .by_library = !is_users_});
  std::iota(step.nodes.begin(), step.nodes.end(), 0);
}

PythonCall::~PythonCall() {
  try {
    ask("close", {});
  } catch (const std::exception& error) {
    fmt::print(stderr, "tbench: warning: {}\n", error.what());
  }
}

void PythonCall::allocate() {
  tensors_.allocate();
  Json described = Json::array();
  for (size_t i = 0; i < tensors_.size(); ++i) {
    described.push_back({{"address", reinterpret_cast<uintptr_t>(tensors_[i].data())},
                         {"dtype", name_of(tensors_.tensor(i).dtype)},
                         {"shape", tensors_.tensor(i).shape},
                         {"strides", graph_.strides(tensors_.id(i))}});
  }
  plan_.device_name = ask("allocate", {{"tensors", std::move(described)},
                                       {"inputs", tensors_.input_count()},
                                       {"threads", options_.threads},
                                       {"dtype", name_of(graph_.dtype)}})["device_name"];
}

void PythonCall::store_inputs(const SourceValues& values) {
  for (size_t input = 0; input < tensors_.input_count(); ++input) {
    if (tensors_.store(input, values(tensors_.id(input))) || graph_.has_state()) changed_.insert(input);
  }
}

void PythonCall::load(const SourceValues& values) {
  if (!std::exchange(is_warm_, true)) warm_up(values);
  store_inputs(values);
  refresh();
}

void PythonCall::warm_up(const SourceValues& values) {
  // A function that keeps its first result is then wrong. The check tries that on an op by itself.
  if (options_.params.has("reference")) {
    store_inputs([&](TensorId id) { return shrunk(values(id)); });
    refresh();
    ask("call_once", {});
  }
  store_inputs(values);
  refresh();
  still_team_unless_used_by([&] {
    for (std::string& warning : Params(ask("warm_up", {})).texts("warnings"))
      plan_.warnings.push_back(std::move(warning));
  });
  tensors_.check_guards(label_);
  if (is_users_) tensors_.check_inputs(label_);
}

void PythonCall::write(TensorId id, const HostTensor& values) {
  const size_t argument = tensors_.argument_of(id);
  tensors_.store(argument, values);
  changed_.insert(argument);
}

void PythonCall::refresh() {
  if (!changed_.empty()) ask("refresh", {{"changed", std::exchange(changed_, {})}});
}

double PythonCall::call(int64_t iterations) {
  refresh();
  if (on_host()) other_threads_.follow_this_one();
  const bool poisons = std::exchange(poisons_allocations_, false) && iterations == 1;
  const double seconds = poisons ? ask("run_poisoned", {}).get<double>() : run_calls(iterations);
  if (is_users_) tensors_.check_guards(label_);
  return seconds;
}

double PythonCall::run_step(size_t step) {
  if (step == tensors_.fed().size()) return call(1);
  refresh();
  if (!on_host()) return ask("feed", {{"input", tensors_.fed()[step]}});
  const auto start = std::chrono::steady_clock::now();
  tensors_.feed(step);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double PythonCall::run(int64_t iterations) {
  if (tensors_.fed().empty()) return call(iterations);
  double seconds = 0;
  for (int64_t i = 0; i < iterations; ++i) {
    for (size_t step = 0; step < plan_.steps.size(); ++step) seconds += run_step(step);
  }
  return seconds;
}

NamedTensors PythonCall::borrow(std::string_view request, size_t first, size_t end) {
  NamedTensors all;
  for (const Json& lent : ask(request, {{"first", first}, {"end", end}})) {
    const size_t index = first + all.size();
    all.push_back(
        {index < graph_.outputs.size() ? graph_.tensors[graph_.outputs[index]].name : fmt::format("out{}", index),
         copy_of(Params(lent))});
  }
  ask("release", {});
  return all;
}

HostTensor PythonCall::output(TensorId id) {
  if (is_users_) tensors_.check_inputs(label_);
  const size_t index = tensors_.argument_of(id) - tensors_.input_count();
  const Tensor& wanted = graph_.tensors[id];
  const NamedTensors found = borrow("outputs", index, index + 1);
  const HostTensor values = found.empty() ? HostTensor() : found[0].values;
  if (values.shape() != wanted.shape || size_of(values.dtype()) != size_of(wanted.dtype))
    throw Error("{} returns {} as another kind of tensor than on its first call", label_, wanted.name);
  return values;
}

NamedTensors PythonCall::outputs() {
  if (is_users_) tensors_.check_inputs(label_);
  return borrow("outputs", 0, graph_.has_state() ? 1 : INT32_MAX);
}

NamedTensors PythonCall::expected_outputs() { return borrow("expected", 0, INT32_MAX); }

void PythonCall::poison_outputs() {
  if (!is_users_) return;
  tensors_.poison_outputs();
  for (size_t output = tensors_.input_count(); output < tensors_.size(); ++output) changed_.insert(output);
}

void PythonCall::evict_caches() {
  refresh();
  if (on_host()) return memory_.for_each_range(flush_from_caches);
  ask("evict", {});
}

std::vector<std::span<const std::byte>> PythonCall::host_memory() const {
  return on_host() ? tensors_.host_memory() : std::vector<std::span<const std::byte>>();
}

}  // namespace tbench::python
