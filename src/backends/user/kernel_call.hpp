#pragma once

// A graph as one call of a user's kernel, on any device. The device's backend brings the memory and the clock.

#include <span>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "backends/user/kernel_library.hpp"

namespace tbench::user {

class KernelCall {
 public:
  /// Loads `options.impl`. Throws Unsupported for a graph that cannot be one call.
  KernelCall(const Graph& graph, const CompileOptions& options);
  ~KernelCall();
  KernelCall(const KernelCall&) = delete;
  KernelCall& operator=(const KernelCall&) = delete;

  const KernelLibrary& library() const { return library_; }
  /// All of the graph's nodes.
  Step step() const;
  /// The kernel's inputs and then its outputs. Each is stored with the strides that the graph gives.
  const std::vector<TensorId>& arguments() const { return arguments_; }
  size_t input_count() const { return input_count_; }

  /// Says where each argument lies. Call it once, before `prepare`.
  void bind(std::span<void* const> addresses, DLDevice device, void* stream = nullptr);
  /// Runs `_prepare` on the inputs as they are now, after `_destroy` if it ran before.
  void prepare();
  /// Brings what describes the tensors back into the cache, so that a cold call does not time tbench's own misses.
  void warm_descriptions() const;
  /// Throws Unsupported if the kernel declines, and an Error if it fails.
  void operator()() {
    const int status = invoke(library_.run);
    if (status != TBENCH_OK) [[unlikely]] {
      fail(library_.symbol, status);
    }
    has_run_ = true;
  }

 private:
  int invoke(tbench_kernel* function) {
    return function(tensors_.data(), input_count_, tensors_.data() + input_count_, output_count_, &context_);
  }
  void destroy();
  [[noreturn]] void fail(const std::string& function, int status) const;

  const Graph& graph_;
  KernelLibrary library_;
  std::vector<TensorId> arguments_;
  int input_count_;
  int output_count_;
  std::string params_;
  tbench_context context_;
  /// What `tensors_` points into.
  std::vector<Shape> shapes_;
  std::vector<Shape> strides_;
  std::vector<DLTensor> tensors_;
  bool prepared_ = false;
  bool has_run_ = false;
};

}  // namespace tbench::user
