#include "run/tensor/graph_runnable.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/opaque_executable.hpp"
#include "run/tensor/gather.hpp"

namespace tbench {
namespace {

/// Training on one batch for ever would drive the gradients into the denormals, which are slow.
constexpr int64_t kMostTrainingSteps = 200;

}  // namespace

GraphRunnable::GraphRunnable(const Graph& graph, Executable& executable, const CaseSources& sources, bool cold_cache,
                             Ranks* ranks)
    : graph_(graph),
      executable_(executable),
      steps_(executable),
      sources_(sources),
      cold_cache_(cold_cache),
      ranks_(ranks),
      walking_inputs_(sources.walking_inputs(graph)) {
  const std::vector<Step>& steps = executable.plan().steps;
  for (size_t step = 0; step < steps.size(); ++step) {
    if (steps[step].timed) timed_steps_.push_back(step);
  }
  for (const Node& node : graph.nodes) flops_ += node.timed ? flops_of(graph, node) : 0;
}

void GraphRunnable::restart() {
  executable_.load(sources_.of(graph_));
  run_untimed_steps();
  batch_ = steps_trained_ = 0;
  started_ = false;
}

std::optional<double> GraphRunnable::take_lost_seconds() {
  auto* opaque = dynamic_cast<OpaqueExecutable*>(&executable_);
  return opaque != nullptr ? opaque->take_lost_seconds() : std::nullopt;
}

bool GraphRunnable::has_diverged() {
  return diverged_ || (steps_trained_ > 0 && !std::isfinite(executable_.output(graph_.outputs[0])[0]));
}

void GraphRunnable::run_untimed_steps() {
  for (size_t step = 0; step < timed_steps_.front(); ++step) steps_.run_step(step);
}

int64_t GraphRunnable::begin_iterations(int64_t wanted) {
  int64_t count = cold_cache_ || !walking_inputs_.empty() ? 1 : wanted;
  if (graph_.pass == Pass::train) {
    if (steps_trained_ == kMostTrainingSteps) {
      diverged_ = has_diverged();
      executable_.load(sources_.of(graph_));
      steps_trained_ = 0;
    }
    count = std::min(count, kMostTrainingSteps - steps_trained_);
    steps_trained_ += count;
  }
  if (!walking_inputs_.empty()) {
    for (const TensorId input : walking_inputs_)
      executable_.write(input, sources_.values(graph_.tensors[input], batch_));
    ++batch_;
    run_untimed_steps();
  }
  if (!std::exchange(started_, true)) executable_.poison_outputs();
  if (cold_cache_) executable_.evict_caches();
  // A barrier: a rank that was done with all this early would time its wait for the others.
  if (ranks_ != nullptr) gather_values(*ranks_, 0);
  return count;
}

double GraphRunnable::run(int64_t iterations) {
  double seconds = 0;
  while (iterations > 0) {
    const int64_t count = begin_iterations(iterations);
    seconds += executable_.run(count);
    iterations -= count;
  }
  return seconds;
}

double GraphRunnable::run_timed_step(size_t index) {
  if (index == 0) begin_iterations(1);
  return steps_.run_step(timed_steps_[index]);
}

}  // namespace tbench
