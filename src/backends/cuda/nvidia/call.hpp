#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "backends/cuda/kernels/view.hpp"
#include "backends/cuda/nvidia/runtime.hpp"

namespace tbench::cuda {

/// Where calls run, once memory is allocated.
struct Context {
  cudaStream_t stream = nullptr;
  std::vector<std::byte*> buffers;
  /// Shared by all calls, which run one after the other.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;

  void* address(const View& view) const { return buffers[view.buffer] + view.offset * size_of(view.dtype); }
};

/// Launches each of `count` candidates a few times, and gives the index of the fastest that works.
using Race = std::function<size_t(size_t count, const std::function<void(size_t)>& enqueue)>;

/// One launch, or one call of a library. It is planned without a GPU; `tune` and `enqueue` need one.
class Call {
 public:
  virtual ~Call() = default;

  /// Who supplies it and which kernel it is, such as "cudnn:conv2d eng41".
  virtual std::string name() const = 0;
  virtual int64_t workspace_bytes() const { return 0; }
  /// Chooses among the library's best few kernels that fit in the context's workspace.
  virtual void tune(const Context& /*context*/, const Race& /*race*/) {}
  /// Runs, untimed, after the sources have changed.
  virtual void prepare(const Context& /*context*/) {}
  virtual void enqueue(const Context& context) = 0;
  /// Whether `enqueue` is fit for a CUDA graph: it uses only the stream, and neither allocates nor waits.
  virtual bool can_be_captured() const { return true; }

  /// All that it reads or writes.
  std::vector<BufferId> buffers;
};

}  // namespace tbench::cuda
