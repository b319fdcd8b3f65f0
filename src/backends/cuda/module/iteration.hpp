#pragma once

#include <functional>
#include <map>

#include "backends/cuda/lower/schedule.hpp"

namespace tbench::cuda {

/// Queues the timed stages of a schedule. All that it queues has ended before whatever follows on the case's stream.
class Iteration {
 public:
  /// Needs a GPU. Both arguments must outlive it.
  Iteration(const CudaSchedule& schedule, const Overlaps& overlaps);

  /// `after_call` may be empty.
  void enqueue(const Context& context, const std::function<void()>& after_call = {});

 private:
  void enqueue_aside(size_t stage, const Context& context);
  void wait_for_those_due_at(size_t stage, cudaStream_t stream);

  const CudaSchedule& schedule_;
  const Overlaps& overlaps_;
  Stream aside_;
  Event inputs_ready_;
  std::map<size_t, Event> ended_;  ///< by stage
};

}  // namespace tbench::cuda
