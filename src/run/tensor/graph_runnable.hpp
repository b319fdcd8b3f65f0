#pragma once

#include "backends/backend.hpp"
#include "measure/runnable.hpp"
#include "run/tensor/case_sources.hpp"

namespace tbench {

/// An Executable with all that happens between its iterations, outside the timed region: the next batch of a data
/// set, cold caches, and the return of trained weights to their start.
class GraphRunnable : public Runnable {
 public:
  /// `ranks` is null in a single process.
  GraphRunnable(const Graph& graph, Executable& executable, const CaseSources& sources, bool cold_cache, Ranks* ranks);

  /// Back to the seeded weights and the first batch. The first iteration starts on outputs that are NaN.
  void restart();
  /// Whether each iteration computes the same as the first. That of a decoding loop is not asked.
  bool repeats_itself() const { return graph_.pass != Pass::train && walking_inputs_.empty(); }

  double run(int64_t iterations) override;
  size_t segments() const override { return runs_on_host() ? timed_steps_.size() : 1; }
  double run_segment(size_t index) override { return runs_on_host() ? run_timed_step(index) : run(1); }
  double flops() const override { return flops_; }
  std::vector<std::span<const std::byte>> host_memory() const override { return executable_.host_memory(); }
  std::optional<double> take_lost_seconds() override;
  bool runs_on_host() const override { return executable_.plan().device.starts_with("cpu"); }

  /// Whether the loss of a training step has been NaN or infinite at the end of any stretch of steps.
  bool has_diverged();

  /// The plan's steps that an iteration consists of. `run_timed_step` takes a place in this list.
  const std::vector<size_t>& timed_steps() const { return timed_steps_; }
  double run_timed_step(size_t index);

 private:
  void run_untimed_steps();
  /// Returns how many of `wanted` iterations may follow with nothing in between.
  int64_t begin_iterations(int64_t wanted);

  const Graph& graph_;
  Executable& executable_;
  Steps steps_;
  const CaseSources& sources_;
  bool cold_cache_;
  Ranks* ranks_;
  std::vector<TensorId> walking_inputs_;
  std::vector<size_t> timed_steps_;
  double flops_ = 0;
  int64_t batch_ = 0;
  int64_t steps_trained_ = 0;
  bool diverged_ = false;
  bool started_ = false;
};

}  // namespace tbench
