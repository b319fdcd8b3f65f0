#include "workloads/domains.hpp"

#include <algorithm>
#include <cmath>

#include <set>

#include "base/random.hpp"
#include "graph/geometry.hpp"

namespace tbench {
namespace {

/// How many rows or classes `input` picks from, if `node` takes it for indices.
std::optional<int64_t> choices_of(const Graph& graph, const Node& node, TensorId input) {
  if (node.is(OpKind::embedding) && node.inputs[0] == input) return graph.input(node, 1).shape[0];
  if (node.is(OpKind::cross_entropy) && node.inputs[1] == input)
    return graph.input(node, 0).shape[axis_of(graph, node)];
  return std::nullopt;
}

/// Indices keep their meaning on the way through nodes that only move them or pick among them.
void fit_to_choices(Graph& graph, const std::vector<std::vector<NodeId>>& readers, TensorId source) {
  Tensor& tensor = graph.tensors[source];
  std::set<TensorId> pending{source};
  while (!pending.empty()) {
    const TensorId passed = pending.extract(pending.begin()).value();
    for (const NodeId id : readers[passed]) {
      const Node& node = graph.nodes[id];
      const bool moves = node.is(OpKind::reshape, OpKind::permute, OpKind::concat, OpKind::slice, OpKind::resample);
      const auto applies = [&](Function function) { return node.applies(function); };
      using enum Function;
      const bool picks = std::ranges::any_of(std::array{copy, where, minimum, maximum, clamp}, applies);
      if (moves || picks || node.is(OpKind::broadcast)) pending.insert(node.outputs[0]);
      const std::optional<int64_t> choices = choices_of(graph, node, passed);
      if (!choices) continue;
      const double most = tensor.content == Content::numbers ? traits_of(tensor.dtype).largest : tensor.fill.high;
      tensor.fill = {0, std::min(most, *choices - 1.0)};
      if (tensor.content != Content::indices)
        tensor.content = node.is(OpKind::embedding) ? Content::indices : Content::labels;
    }
  }
}

/// The part of the line on which every direct reader of `input` is defined.
void fit_to_readers(Graph& graph, TensorId input, const std::vector<NodeId>& readers) {
  Tensor& tensor = graph.tensors[input];
  Range common{-INFINITY, INFINITY};
  for (const NodeId id : readers) {
    const Node& node = graph.nodes[id];
    if (!node.is_elementwise()) continue;
    const Instruction& instruction = node.program.instructions[0];
    const FunctionInfo& info = info_of(instruction.function);
    for (int side = 0; side < info.arity; ++side) {
      const Argument& argument = *instruction.arguments()[side];
      if (argument.kind != Argument::Kind::input || node.inputs[argument.index] != input) continue;
      const Range both{std::max(common.low, info.domain[side].low), std::min(common.high, info.domain[side].high)};
      if (both.low < both.high) common = both;
    }
    const DTypeTraits& result = traits_of(graph.output(node).dtype);
    if (is_float(tensor.dtype) && result.kind == NumberKind::integer) common = {std::max(result.lowest, -255.0), 255};
    const bool tests_equality =
        info.results == Yields::truths && !node.applies(Function::gt) && !node.applies(Function::lt);
    if (tests_equality) tensor.content = Content::whole_numbers;
  }
  if (!is_float(tensor.dtype)) {
    if (common.low > 0) tensor.fill.low = 1;
    if (tensor.content == Content::whole_numbers)
      tensor.fill = {std::max(tensor.fill.low, 0.0), std::min(tensor.fill.high, 3.0)};
    tensor.content = Content::numbers;
    return;
  }
  if (std::isfinite(common.low)) tensor.fill = common;
  if (tensor.fill.high - tensor.fill.low < 2) tensor.content = Content::numbers;
  if (!readers.empty() &&
      std::ranges::all_of(readers, [&](NodeId id) { return graph.nodes[id].applies(Function::isnan); }))
    tensor.content = Content::some_nans;
}

/// Whether each value of an expression can be worked out from one element of each input.
bool is_expression(const Graph& graph) {
  return std::ranges::all_of(graph.nodes,
                             [](const Node& node) { return node.is_elementwise() || node.is(OpKind::broadcast); });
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
      values[node.outputs[0]] = node.is_elementwise() ? evaluate(node.program, inputs) : inputs[0];
      if (!std::isfinite(round_to(graph.float_dtype(), values[node.outputs[0]]))) return false;
    }
  }
  return true;
}

}  // namespace

void fit_indices(Graph& graph) {
  const auto readers = graph.readers();
  for (const TensorId source : graph.sources()) {
    if (is_integer(graph.tensors[source].dtype)) fit_to_choices(graph, readers, source);
  }
}

void fit_inputs_to_domains(Graph& graph) {
  const auto readers = graph.readers();
  std::vector<TensorId> sources = graph.sources();
  std::erase_if(sources, [&](TensorId source) { return graph.tensors[source].role != Role::input; });
  for (const TensorId source : sources) fit_to_readers(graph, source, readers[source]);
  if (graph.nodes.size() == 1 || !is_expression(graph) || stays_finite(graph)) return;
  std::erase_if(sources, [&](TensorId source) { return !is_float(graph.tensors[source].dtype); });

  // A function further in, as in log(x - 1), needs another range. Where none works, the check warns of the NaNs.
  Graph trial = graph;
  for (const Range range : {Range{0.1, 3}, {0.1, 0.9}, {0.01, 0.1}, {1.1, 3}, {4, 10}, {-0.9, -0.1}, {-3, -1.1}}) {
    for (const TensorId source : sources) {
      trial.tensors[source].fill = range;
      if (trial.tensors[source].content == Content::whole_numbers) trial.tensors[source].content = Content::numbers;
    }
    if (stays_finite(trial)) {
      graph = std::move(trial);
      return;
    }
  }
}

}  // namespace tbench
