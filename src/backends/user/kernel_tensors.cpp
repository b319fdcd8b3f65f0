#include "backends/user/kernel_tensors.hpp"

#include <utility>

#include "base/error.hpp"

namespace tbench::user {
namespace {

size_t fingerprint_of(std::span<const std::byte> bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::vector<TensorId> arguments_of(const Graph& graph) {
  std::vector<TensorId> arguments = graph.sources();
  arguments.insert(arguments.end(), graph.outputs.begin(), graph.outputs.end());
  return arguments;
}

std::vector<size_t> fed_inputs(const Graph& graph, bool copy_inputs) {
  const std::vector<TensorId> sources = graph.sources();
  std::vector<size_t> fed;
  for (size_t i = 0; copy_inputs && i < sources.size(); ++i) {
    if (graph.tensors[sources[i]].role == Role::input) fed.push_back(i);
  }
  return fed;
}

std::vector<int64_t> buffer_sizes(const Graph& graph, const std::vector<size_t>& fed) {
  std::vector<int64_t> sizes;
  for (const TensorId id : arguments_of(graph)) sizes.push_back(graph.tensors[id].bytes());
  for (const size_t input : fed) sizes.push_back(int64_t{sizes[input]});
  return sizes;
}

}  // namespace

KernelTensors::KernelTensors(const Graph& graph, bool copy_inputs)
    : graph_(graph),
      arguments_(arguments_of(graph)),
      fed_(fed_inputs(graph, copy_inputs)),
      buffers_(buffer_sizes(graph, fed_)),
      fingerprints_(arguments_.size() - graph.outputs.size()) {}

size_t KernelTensors::argument_of(TensorId id) const {
  const size_t argument = std::ranges::find(arguments_, id) - arguments_.begin();
  if (argument == size()) throw Error("'{}' stays inside the user's kernel", graph_.tensors[id].name);
  return argument;
}

std::vector<std::span<const std::byte>> KernelTensors::host_memory() const {
  std::vector<std::span<const std::byte>> memory(size() + fed_.size());
  for (size_t i = 0; i < memory.size(); ++i) memory[i] = buffers_[i];
  return memory;
}

bool KernelTensors::store(size_t argument, const HostTensor& values) {
  const std::span<std::byte> memory = buffers_[argument];
  store_strided(values, graph_.strides(id(argument)), memory.data());
  if (argument >= input_count()) return false;
  const size_t step = std::ranges::find(fed_, argument) - fed_.begin();
  if (step < fed_.size()) std::ranges::copy(memory, buffers_[size() + step].begin());
  const size_t fingerprint = fingerprint_of(memory);
  return std::exchange(fingerprints_[argument], fingerprint) != fingerprint;
}

HostTensor KernelTensors::load(size_t argument) const {
  const Tensor& like = tensor(argument);
  return load_strided(buffers_[argument].data(), like.dtype, like.shape, graph_.strides(id(argument)));
}

void KernelTensors::poison_outputs() {
  for (size_t i = input_count(); i < size(); ++i) std::ranges::fill(buffers_[i], poison_of(tensor(i).dtype));
}

std::vector<Step> KernelTensors::feeding_steps() const {
  std::vector<Step> steps;
  steps.reserve(fed_.size());
  for (const size_t input : fed_) steps.push_back({.label = "copy " + tensor(input).name, .kernel = "memcpy"});
  return steps;
}

void KernelTensors::check_inputs(std::string_view kernel) const {
  for (size_t input = 0; input < input_count(); ++input) {
    if (fingerprint_of(buffers_[input]) == fingerprints_[input]) continue;
    throw Error("{} wrote to {}; inputs must stay as they are, so that every iteration does the same work", kernel,
                describe(input));
  }
}

void KernelTensors::check_guards(std::string_view kernel) const {
  if (const auto breach = buffers_.find_breach()) {
    throw Error("{} wrote {} of {}; check its loops' bounds and tails", kernel,
                breach->before ? "before the start" : "past the end", describe(breach->buffer));
  }
}

std::string KernelTensors::describe(size_t buffer) const {
  const size_t argument = buffer < size() ? buffer : fed_[buffer - size()];
  const bool is_input = argument < input_count();
  return fmt::format("{}[{}] ({}, {})", is_input ? "inputs" : "outputs", is_input ? argument : argument - input_count(),
                     shape_text(tensor(argument).shape), name_of(tensor(argument).dtype));
}

}  // namespace tbench::user
