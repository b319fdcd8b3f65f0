#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "backends/user/guarded_buffers.hpp"

namespace tbench::user {

/// The arguments of a user's kernel in host memory: the graph's sources and then its outputs, each with the strides
/// that the graph gives. It notices writes that the kernel should not have made.
class KernelTensors {
 public:
  /// Only lays them out.
  KernelTensors(const Graph& graph, bool copy_inputs);

  int64_t total_bytes() const { return buffers_.total_bytes(); }
  void allocate() { buffers_.allocate(); }

  size_t size() const { return arguments_.size(); }
  size_t input_count() const { return fingerprints_.size(); }
  TensorId id(size_t argument) const { return arguments_[argument]; }
  const Tensor& tensor(size_t argument) const { return graph_.tensors[id(argument)]; }
  size_t argument_of(TensorId id) const;
  std::span<std::byte> operator[](size_t argument) const { return buffers_[argument]; }
  std::vector<std::span<const std::byte>> host_memory() const;

  /// Returns whether an input has changed.
  bool store(size_t argument, const HostTensor& values);
  HostTensor load(size_t argument) const;
  void poison_outputs();

  /// The inputs that `feed: copy` copies, each in a step of its own.
  const std::vector<size_t>& fed() const { return fed_; }
  std::vector<Step> feeding_steps() const;
  void feed(size_t step) { std::ranges::copy(buffers_[size() + step], buffers_[fed_[step]].begin()); }

  /// Each throws an Error that blames `kernel`.
  void check_inputs(std::string_view kernel) const;
  void check_guards(std::string_view kernel) const;

 private:
  std::string describe(size_t buffer) const;

  const Graph& graph_;
  std::vector<TensorId> arguments_;
  std::vector<size_t> fed_;
  /// One for each argument, and then one for each fed input to be copied from.
  GuardedBuffers buffers_;
  std::vector<size_t> fingerprints_;
};

}  // namespace tbench::user
