#pragma once

#include <functional>
#include <numeric>
#include <vector>

#include "check/check.hpp"

namespace tbench::test {

/// Changes what a right executable is seen to compute.
class Spoilt : public Executable {
 public:
  using Spoil = std::function<void(size_t step, TensorId, std::vector<float>& values)>;

  Spoilt(Executable& right, Spoil spoil) : right_(right), spoil_(std::move(spoil)) {}

  std::vector<float> read(size_t step, TensorId tensor) override {
    std::vector<float> values = read_right(step, tensor);
    if (only == kNone || only == tensor) spoil_(step, tensor, values);
    return values;
  }
  double run_step(size_t step) override {
    if (whole_ == nullptr) return runs ? right_.run_step(step) : 0;
    for (size_t each = 0; each < right_.plan().steps.size(); ++each) right_.run_step(each);
    return 0;
  }

  const Plan& plan() const override { return whole_ != nullptr ? one_step_ : right_.plan(); }
  void allocate() override {}
  void load(const SourceValues& values) override { right_.load(values); }
  void write(TensorId input, std::span<const float> values) override { right_.write(input, values); }
  void poison(size_t step) override { right_.poison(step); }
  double run(int64_t iterations) override { return right_.run(iterations); }
  void evict_caches() override {}
  std::vector<std::span<const std::byte>> host_memory() const override { return {}; }

  /// Shows all of `graph` as one kernel, as a user's is.
  void hide_steps(const Graph& graph) {
    whole_ = &graph;
    Step& step = one_step_.steps.emplace_back(Step{.nodes = std::vector<NodeId>(graph.nodes.size()), .kernel = "all"});
    std::iota(step.nodes.begin(), step.nodes.end(), 0);
    for (const Step& each : right_.plan().steps) step.by_library |= each.by_library;
  }

  bool runs = true;
  TensorId only = kNone;  ///< where set, the other tensors are left right

 private:
  std::vector<float> read_right(size_t step, TensorId tensor) {
    return whole_ != nullptr ? read_output(*whole_, right_, tensor) : right_.read(step, tensor);
  }

  Executable& right_;
  Spoil spoil_;
  const Graph* whole_ = nullptr;
  Plan one_step_;
};

}  // namespace tbench::test
