#pragma once

// A lowered graph on any device: stages of kernels over the blocks of one arena, with nothing allocated yet. A backend
// brings its `View` of a block, which `block_of` takes, and its `Kernel`.

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include "backends/backend.hpp"
#include "backends/memory_plan.hpp"

namespace tbench {

using DerivedValues = std::function<HostTensor(const SourceValues&)>;

template <class View, class Kernel>
struct Schedule {
  /// A step of the plan, with what it runs. One that only renames memory has no kernel.
  struct Stage {
    Step step;
    std::vector<Kernel> kernels;
    BlockUse use;
    /// Where the tensors that enter and leave it lie.
    std::map<TensorId, View> tensors;
  };

  /// Memory that is filled before anything runs.
  struct Load {
    View view;
    DerivedValues values;
    TensorId source = kNone;  ///< where it holds a source as it is
  };

  std::vector<Block> blocks;
  std::vector<Stage> stages;
  std::vector<Load> loads;

  BlockId add_block(int64_t bytes, DType dtype) {
    blocks.push_back({bytes, dtype});
    return static_cast<BlockId>(blocks.size()) - 1;
  }

  void load_source(TensorId source, View view) {
    loads.push_back({std::move(view), [source](const SourceValues& values) { return values(source); }, source});
  }

  /// For `feed: copy`: starts the timed stages with one for each input. `make_copy(input, view)` gives its kernel.
  void add_feeds(const Graph& graph, const std::string& kernel_name, const auto& make_copy) {
    auto place = std::ranges::find_if(stages, [](const Stage& stage) { return stage.step.timed; });
    for (const TensorId input : graph.sources()) {
      if (graph.tensors[input].role != Role::input) continue;
      const View resident = std::ranges::find(loads, input, &Load::source)->view;
      place = stages.insert(place, {{.label = "copy " + graph.tensors[input].name, .kernel = kernel_name}});
      place->use.writes = {block_of(resident)};
      place++->kernels.push_back(make_copy(input, resident));
    }
  }

  /// Where an output of the graph stays after an iteration.
  const View& view_of_output(const Graph& graph, TensorId output) const {
    const auto computes_it = [&](const Stage& stage) {
      return std::ranges::count(stage.step.nodes, graph.tensors[output].producer) > 0;
    };
    return std::ranges::find_if(stages, computes_it)->tensors.at(output);
  }

  ArenaLayout lay_out(const Graph& graph, int64_t alignment) const {
    MemoryPlanner planner(blocks);
    for (const Stage& stage : stages) planner.add_step(stage.use, stage.step.timed);
    for (const Load& load : loads) planner.keep(block_of(load.view));
    for (const TensorId output : graph.outputs) planner.keep(block_of(view_of_output(graph, output)));
    return planner.lay_out(alignment);
  }
};

/// What follows from a schedule. A backend adds its memory, and the running of kernels.
template <class View, class Kernel>
class ScheduledExecutable : public Executable, public Stepper {
 public:
  void load(const SourceValues& values) override {
    for (const auto& load : schedule_.loads) store(load.view, load.values(values));
  }

  void write(TensorId tensor, const HostTensor& values) override {
    if (graph_.is_output(tensor)) return store(schedule_.view_of_output(graph_, tensor), values);
    for (const auto& load : schedule_.loads) {
      if (load.source == tensor) store(load.view, values);
    }
  }

  HostTensor output(TensorId tensor) final {
    return fetch(schedule_.view_of_output(graph_, tensor), graph_.tensors[tensor]);
  }

  void poison_outputs() final {
    for (size_t step = 0; step < schedule_.stages.size(); ++step) {
      if (schedule_.stages[step].step.timed) poison(step);
    }
  }

  Stepper* stepper() final { return this; }

  HostTensor read(size_t step, TensorId tensor) final {
    return fetch(schedule_.stages.at(step).tensors.at(tensor), graph_.tensors[tensor]);
  }

  void poison(size_t step) final {
    const BlockUse& use = schedule_.stages.at(step).use;
    for (const BlockId block : use.writes) {
      if (std::ranges::count(use.reads, block) == 0) fill(block, poison_of(schedule_.blocks[block].dtype));
    }
  }

 protected:
  ScheduledExecutable(const Graph& graph, Schedule<View, Kernel> schedule, int64_t alignment)
      : graph_(graph), schedule_(std::move(schedule)), arena_(schedule_.lay_out(graph, alignment)) {}

  virtual void store(const View& view, const HostTensor& values) = 0;
  virtual HostTensor fetch(const View& view, const Tensor& tensor) = 0;
  virtual void fill(BlockId block, std::byte value) = 0;

  const Graph& graph_;
  Schedule<View, Kernel> schedule_;
  ArenaLayout arena_;
};

}  // namespace tbench
