#include "backends/cuda/module/iteration.hpp"

namespace tbench::cuda {

Iteration::Iteration(const CudaSchedule& schedule, const Overlaps& overlaps)
    : schedule_(schedule), overlaps_(overlaps) {
  if (overlaps.empty()) return;
  aside_ = make_stream(cudaStreamNonBlocking);
  inputs_ready_ = make_event(cudaEventDisableTiming);
  for (const auto& [stage, waiter] : overlaps) ended_[stage] = make_event(cudaEventDisableTiming);
}

void Iteration::enqueue(const Context& context, const std::function<void()>& after_call) {
  for (size_t stage = 0; stage < schedule_.stages.size(); ++stage) {
    wait_for_those_due_at(stage, context.stream);
    if (overlaps_.contains(stage)) {
      enqueue_aside(stage, context);
    } else if (schedule_.stages[stage].step.timed) {
      for (const auto& call : schedule_.stages[stage].kernels) {
        call->enqueue(context);
        if (after_call) after_call();
      }
    }
  }
  wait_for_those_due_at(schedule_.stages.size(), context.stream);
}

void Iteration::enqueue_aside(size_t stage, const Context& context) {
  check(cudaEventRecord(inputs_ready_.get(), context.stream), "cudaEventRecord");
  check(cudaStreamWaitEvent(aside_.get(), inputs_ready_.get(), 0), "cudaStreamWaitEvent");
  const Context aside{aside_.get(), context.buffers};  // without the workspace, which the case's stream goes on using
  for (const auto& call : schedule_.stages[stage].kernels) call->enqueue(aside);
  check(cudaEventRecord(ended_.at(stage).get(), aside_.get()), "cudaEventRecord");
}

void Iteration::wait_for_those_due_at(size_t stage, cudaStream_t stream) {
  for (const auto& [aside, waiter] : overlaps_) {
    if (waiter == stage) check(cudaStreamWaitEvent(stream, ended_.at(aside).get(), 0), "cudaStreamWaitEvent");
  }
}

}  // namespace tbench::cuda
