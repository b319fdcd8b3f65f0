#include "workloads/domains.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"

namespace tbench {
namespace {

/// The part of the line on which every direct reader of `input` is defined.
void fit_to_readers(Graph& graph, TensorId input, const std::vector<NodeId>& readers) {
  Range common{-INFINITY, INFINITY};
  for (const NodeId id : readers) {
    const Node& node = graph.nodes[id];
    if (!node.is_elementwise()) continue;
    const auto& [function, a, b] = node.program.instructions[0];
    for (const int side : {0, 1}) {
      const Argument& argument = side == 0 ? a : b;
      if (argument.kind != Argument::Kind::input || node.inputs[argument.index] != input) continue;
      const Range domain = info_of(function).domain[side];
      common = {std::max(common.low, domain.low), std::min(common.high, domain.high)};
    }
  }
  Tensor& tensor = graph.tensors[input];
  if (std::isfinite(common.low)) tensor.fill = common;
  tensor.holds_nans =
      !readers.empty() && std::ranges::all_of(readers, [&](NodeId id) { return graph.nodes[id].is("isnan"); });
}

/// Tries seeded points on a graph of elementwise nodes alone.
bool stays_finite(const Graph& graph) {
  constexpr int kPoints = 256;
  Random random(1);
  std::vector<double> values(graph.tensors.size());
  std::vector<double> inputs;
  for (int point = 0; point < kPoints; ++point) {
    for (TensorId id = 0; id < values.size(); ++id) {
      const Range fill = graph.tensors[id].fill;
      const double fraction = point < 2 ? point : random.fraction();  // the ends first
      values[id] = fill.low + (fill.high - fill.low) * fraction;
    }
    for (const Node& node : graph.nodes) {
      inputs.clear();
      for (const TensorId input : node.inputs) inputs.push_back(values[input]);
      values[node.outputs[0]] = evaluate(node.program, inputs);
      if (!std::isfinite(round_to(graph.dtype, values[node.outputs[0]]))) return false;
    }
  }
  return true;
}

}  // namespace

void fit_inputs_to_domains(Graph& graph) {
  const auto readers = graph.readers();
  const std::vector<TensorId> sources = graph.sources();
  for (const TensorId source : sources) fit_to_readers(graph, source, readers[source]);
  if (graph.nodes.size() == 1 || !std::ranges::all_of(graph.nodes, &Node::is_elementwise) || stays_finite(graph))
    return;

  // A function further in, as in log(x - 1), needs another range. Where none works, the check warns of the NaNs.
  Graph trial = graph;
  for (const Range range : {Range{0.1, 3}, {0.1, 0.9}, {0.01, 0.1}, {1.1, 3}, {4, 10}, {-0.9, -0.1}, {-3, -1.1}}) {
    for (const TensorId source : sources) trial.tensors[source].fill = range;
    if (stays_finite(trial)) {
      graph = std::move(trial);
      return;
    }
  }
}

}  // namespace tbench
