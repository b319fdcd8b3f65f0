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
  /// Shared by all calls on the case's stream.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;

  void* address(const View& view) const { return buffers[view.buffer] + view.offset * size_of(view.dtype); }
};

/// Launches each of `count` candidates a few times, and gives the indices of those that work, fastest first. If none
/// does, it gives the first, whose next launch then tells why.
using Race = std::function<std::vector<size_t>(size_t count, const std::function<void(size_t)>& enqueue)>;

template <class Candidate>
std::vector<Candidate> ranked(const std::vector<Candidate>& candidates, const std::vector<size_t>& order) {
  std::vector<Candidate> result;
  result.reserve(order.size());
  for (const size_t index : order) result.push_back(candidates[index]);
  return result;
}

/// How a call's algorithm differs from a sum that is taken as it is written.
struct Arithmetic {
  double rounding = 0;     ///< see Step
  double saved_share = 0;  ///< of the multiplications
  bool is_repeatable = true;
};

/// One launch, or one call of a library. It is planned without a GPU; `tune` and `enqueue` need one.
class Call {
 public:
  virtual ~Call() = default;

  /// Who supplies it and which kernel it is, such as "cudnn:conv2d eng41".
  virtual std::string name() const = 0;
  virtual int64_t workspace_bytes() const { return 0; }
  virtual Arithmetic arithmetic() const { return {}; }
  /// Ranks the library's best few kernels that fit in the context's workspace, and takes the fastest. The inputs must
  /// hold real values, since a GPU's power, and so its clock, depends on them.
  virtual void tune(const Context& /*context*/, const Race& /*race*/) {}
  virtual bool has_runner_up() const { return false; }
  /// Takes the next of that ranking, which may need more workspace.
  virtual void give_way() {}
  /// Runs, untimed, after the sources have changed.
  virtual void prepare(const Context& /*context*/) {}
  virtual void enqueue(const Context& context) = 0;
  /// Whether `enqueue` is fit for a CUDA graph: it uses only the stream, and neither allocates nor waits.
  virtual bool can_be_captured() const { return true; }

  /// All that it reads or writes.
  std::vector<BufferId> buffers;
};

}  // namespace tbench::cuda
