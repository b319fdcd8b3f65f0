#pragma once

#include <set>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "backends/python/other_threads.hpp"
#include "backends/user/kernel_memory.hpp"
#include "backends/user/kernel_tensors.hpp"
#include "base/named_tensor.hpp"

namespace tbench::python {

/// A graph as one call in the interpreter. The tensors are in host memory, which a framework on the CPU shares and one
/// on a GPU copies. Where a method has the name of an Executable's, it has its meaning.
class PythonCall {
 public:
  PythonCall(const Graph& graph, const CompileOptions& options);
  ~PythonCall();
  PythonCall(const PythonCall&) = delete;
  PythonCall& operator=(const PythonCall&) = delete;

  const Plan& plan() const { return plan_; }
  void allocate();
  /// The first one also calls the function until it has imported, compiled and tuned all that it needs.
  void load(const SourceValues& values);
  void write(TensorId id, const HostTensor& values);

  double run(int64_t iterations);
  double run_step(size_t step);

  HostTensor output(TensorId id);
  /// Without the weights and the state that training updates.
  NamedTensors outputs();
  /// The same from the reference, on float64 copies of the inputs.
  NamedTensors expected_outputs();

  void poison_outputs();
  /// What the next call allocates starts as NaN, which is too slow for one that is timed.
  void poison_next_allocations() { poisons_allocations_ = true; }
  void evict_caches();
  std::vector<std::span<const std::byte>> host_memory() const;

 private:
  bool on_host() const { return plan_.device.starts_with("cpu"); }
  void store_inputs(const SourceValues& values);
  void warm_up(const SourceValues& values);
  /// Tells Python of the tensors that have changed.
  void refresh();
  double call(int64_t iterations);
  NamedTensors borrow(std::string_view request, size_t first, size_t end);

  const Graph& graph_;
  CompileOptions options_;
  user::KernelTensors tensors_;
  user::KernelMemory memory_;
  OtherThreads other_threads_;
  Plan plan_;
  std::string label_;
  bool is_users_;
  std::set<size_t> changed_;  ///< arguments
  bool is_warm_ = false;
  bool poisons_allocations_ = false;
};

}  // namespace tbench::python
