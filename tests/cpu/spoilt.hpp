#pragma once

#include <functional>
#include <numeric>
#include <vector>

#include "check/check.hpp"

namespace tbench::test {

/// Changes what a right executable is seen to compute. A half type is seen in f32, so that any change shows.
class Spoilt : public Executable, public Stepper {
 public:
  using Spoil = std::function<void(size_t step, TensorId, HostTensor& values)>;

  Spoilt(const Graph& graph, Executable& right, Spoil spoil)
      : shown(right.plan()), graph_(graph), right_(right), steps_(right), spoil_(std::move(spoil)) {}

  HostTensor read(size_t step, TensorId tensor) override { return spoilt(step, tensor, steps_.read(step, tensor)); }
  HostTensor output(TensorId tensor) override {
    const auto computes_it = [&](const Step& step) {
      return std::ranges::count(step.nodes, graph_.tensors[tensor].producer) > 0;
    };
    return spoilt(std::ranges::find_if(shown.steps, computes_it) - shown.steps.begin(), tensor, right_.output(tensor));
  }
  double run_step(size_t step) override { return runs ? steps_.run_step(step) : 0; }
  double run(int64_t /*iterations*/) override {
    for (size_t each = 0; each < right_.plan().steps.size(); ++each) run_step(each);
    return 0;
  }

  const Plan& plan() const override { return shown; }
  void allocate() override {}
  void load(const SourceValues& values) override { right_.load(values); }
  void write(TensorId input, const HostTensor& values) override { right_.write(input, values); }
  void poison(size_t step) override { steps_.poison(step); }
  void poison_outputs() override { right_.poison_outputs(); }
  void evict_caches() override {}
  std::vector<std::span<const std::byte>> host_memory() const override { return {}; }
  Stepper* stepper() override { return is_opaque_ ? nullptr : this; }

  /// Shows all of the graph as one kernel, as a user's is.
  void hide_steps() {
    is_opaque_ = true;
    Step whole{.nodes = std::vector<NodeId>(graph_.nodes.size()), .kernel = "all"};
    std::iota(whole.nodes.begin(), whole.nodes.end(), 0);
    for (const Step& each : shown.steps) {
      whole.by_library |= each.by_library;
      whole.tile_rounding = std::max(whole.tile_rounding, each.tile_rounding);
    }
    shown.steps = {whole};
  }

  Plan shown;
  bool runs = true;
  TensorId only = kNone;  ///< where set, the other tensors are left right

 private:
  HostTensor spoilt(size_t step, TensorId tensor, HostTensor values) {
    if (is_half(values.dtype())) values = HostTensor(DType::f32, values.shape(), values.floats());
    if (only == kNone || only == tensor) spoil_(step, tensor, values);
    return values;
  }

  const Graph& graph_;
  Executable& right_;
  Steps steps_;
  Spoil spoil_;
  bool is_opaque_ = false;
};

}  // namespace tbench::test
