#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"

namespace tbench {

/// For each tensor of the forward graph that has one so far, its gradient.
using Gradients = std::map<TensorId, TensorId>;

/// What a gradient rule sees: one forward node, and the gradient of its first output.
class GradientBuilder {
 public:
  GradientBuilder(Graph& graph, NodeId id, const std::vector<bool>& wanted, Gradients& gradients);

  Graph& graph;
  const Node node;  ///< a copy, since the graph grows
  const TensorId dy;

  bool wants(size_t input) const { return input < node.inputs.size() && wanted_[node.inputs[input]]; }

  /// Appends a gradient node, by default with the forward node's keys, and returns its outputs.
  std::vector<TensorId> add(std::string_view op_name, std::vector<TensorId> inputs);
  TensorId add(std::string_view op_name, std::vector<TensorId> inputs, const Params& params);
  /// Appends an elementwise node whose inputs index `candidates`, and whose result has the dtype of the node's `input`.
  TensorId add(Program program, const std::vector<TensorId>& candidates, size_t input = 0);
  /// Undoes a broadcast from `shape`.
  TensorId summed_to(TensorId gradient, const Shape& shape);

  /// Adds `gradient` to what the node's `input` has so far, if it wants one.
  void give(size_t input, TensorId gradient);
  /// Gives one gradient each to the inputs from `first` on.
  void give_all(const std::vector<TensorId>& gradients, size_t first = 0);

 private:
  std::vector<TensorId> append(Node added);

  NodeId id_;
  const std::vector<bool>& wanted_;
  Gradients& gradients_;
  std::map<std::string, int> name_uses_;
};

/// Appends the nodes that carry `gradients`, which holds those of the outputs, back to `sources`.
/// `on_complete(source, gradient)` is called as soon as no node that is still to come reads that source.
void differentiate(Graph& graph, Gradients gradients, const std::vector<TensorId>& sources,
                   const std::function<void(TensorId, TensorId)>& on_complete);

}  // namespace tbench
