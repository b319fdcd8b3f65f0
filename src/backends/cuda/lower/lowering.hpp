#pragma once

// What the rules of the ops are written against.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/cuda/kernels/computation.hpp"
#include "backends/cuda/lower/schedule.hpp"
#include "backends/cuda/nvidia/device.hpp"
#include "backends/fusion.hpp"
#include "graph/geometry.hpp"
#include "graph/op.hpp"
#include "graph/window.hpp"

namespace tbench::cuda {

/// A group of nodes that becomes one stage.
struct Task {
  Group nodes;
  Border border;
  /// The node whose rule lowers the group.
  NodeId main;

  /// The nodes other than `main`.
  Group rest() const;
};

class Lowering {
 public:
  Lowering(const Graph& graph, const CompileOptions& options, Device& device);

  const Graph& graph;
  const CompileOptions& options;
  Device& device;
  const std::vector<std::vector<NodeId>> readers;
  LoweredGraph lowered;
  /// By tensor. One that never leaves a kernel has no buffer.
  std::vector<View> views;
  /// What a forward node's rule leaves for the rule of its gradient.
  std::map<NodeId, std::vector<View>> saved;

  const Node& main(const Task& task) const { return graph.nodes[task.main]; }
  bool has_gradient(NodeId node) const;

  /// The tensor's memory, which it gets when it is first asked for.
  View view(TensorId tensor);
  View input(const Node& node, size_t index) { return view(node.inputs.at(index)); }
  View output(const Node& node, size_t index = 0) { return view(node.outputs.at(index)); }
  /// Row-major unless `strides` are given.
  View scratch(DType dtype, const Shape& shape, const Shape& strides = {});
  /// Memory that is filled whenever the sources are loaded.
  View constant(DType dtype, const Shape& shape, const Shape& strides, DerivedValues values);
  /// Of an image in the graph's layout.
  Shape image_strides(const Shape& shape) const;

  /// `source` with exactly those strides, copied if it has others.
  View arranged(View source, const Shape& strides);
  /// Memory with exactly those strides, whose content `target` has at the end of the stage.
  View arranged_output(View target, const Shape& strides);
  /// The same for a row-major view of another shape.
  View row_major(const View& source, const Shape& shape);
  View row_major_output(const View& target, const Shape& shape);

  /// Adds to the current stage. False, as a rule reports it, for the null call of a library that declines.
  bool add(std::unique_ptr<Call> call);
  void launch(const Kernel& kernel) { add(device.kernels.add(kernel)); }
  void compute(const Computation& computation);
  void copy(const View& from, const View& to, const std::string& label = "copy");

  /// Makes a stage of what `rule` adds, unless it returns false.
  bool try_stage(const Task& task, bool (*rule)(Lowering&, const Task&), bool by_library);
  void add_stage(Step step, const Border& border, std::vector<std::unique_ptr<Call>> calls);

 private:
  std::vector<Shape> strides_;  ///< by tensor
  std::vector<bool> has_gradient_;
  std::vector<std::unique_ptr<Call>> calls_;
  std::vector<std::pair<View, View>> final_copies_;
};

}  // namespace tbench::cuda
