#include "graph/gradient.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <nlohmann/json.hpp>

#include "graph/builder.hpp"
#include "graph/op.hpp"

namespace tbench {

GradientBuilder::GradientBuilder(Graph& graph, NodeId id, const std::vector<bool>& wanted, Gradients& gradients)
    : graph(graph),
      node(graph.nodes[id]),
      dy(gradients.at(node.outputs[0])),
      id_(id),
      wanted_(wanted),
      gradients_(gradients) {}

std::vector<TensorId> GradientBuilder::append(Node added) {
  const size_t suffix = added.op->name.find("backward");
  const std::string role = suffix == std::string::npos ? "backward_" + added.op->name : added.op->name.substr(suffix);
  const int uses = name_uses_[role]++;
  added.name = fmt::format("{}:{}{}", node.name, role, uses == 0 ? "" : fmt::format("_{}", uses));
  added.forward = id_;
  added.is_scaffolding = node.is_scaffolding;
  return add_node(graph, std::move(added));
}

std::vector<TensorId> GradientBuilder::add(std::string_view op_name, std::vector<TensorId> inputs) {
  return append({.op = find_op(op_name), .params = node.params, .inputs = std::move(inputs)});
}

TensorId GradientBuilder::add(std::string_view op_name, std::vector<TensorId> inputs, const Params& params) {
  return append({.op = find_op(op_name), .params = params, .inputs = std::move(inputs)})[0];
}

TensorId GradientBuilder::add(Program program, const std::vector<TensorId>& candidates, size_t input) {
  const TensorId result = append(program_node("", "elementwise_backward", std::move(program), candidates))[0];
  graph.tensors[result].dtype = graph.input(node, input).dtype;
  return result;
}

TensorId GradientBuilder::summed_to(TensorId gradient, const Shape& shape) {
  const Shape whole = graph.tensors[gradient].shape;
  const Shape kept = with_rank(shape, whole.size());
  Shape axes;
  for (size_t axis = 0; axis < kept.size(); ++axis) {
    if (kept[axis] != whole[axis]) axes.push_back(axis);
  }
  if (!axes.empty()) {
    gradient = add("sum", {gradient}, Params(Json{{"axes", axes}}));
    graph.nodes.back().is_scaffolding = true;
  }
  return graph.tensors[gradient].shape == shape ? gradient : add("reshape", {gradient}, Params(Json{{"to", shape}}));
}

void GradientBuilder::give(size_t input, TensorId gradient) {
  if (!wants(input)) return;
  const TensorId primal = node.inputs[input];
  if (graph.tensors[primal].image) graph.tensors[gradient].image = true;
  const auto [entry, is_first] = gradients_.try_emplace(primal, gradient);
  if (!is_first)
    entry->second = append(program_node("", "add", program_of(Function::add), {gradient, entry->second}))[0];
}

void GradientBuilder::give_all(const std::vector<TensorId>& gradients, size_t first) {
  for (const TensorId gradient : gradients) give(first++, gradient);
}

void differentiate(Graph& graph, Gradients gradients, const std::vector<TensorId>& sources,
                   const std::function<void(TensorId, TensorId)>& on_complete) {
  std::vector<bool> wanted(graph.tensors.size());
  for (const TensorId source : sources) wanted[source] = true;
  for (const Node& node : graph.nodes) {
    wanted[node.outputs[0]] = is_float(graph.output(node).dtype) &&
                              std::ranges::any_of(node.inputs, [&](TensorId input) { return wanted[input]; });
  }
  const auto readers = graph.readers();
  for (NodeId id = graph.nodes.size() - 1; id >= 0; --id) {
    const Node node = graph.nodes[id];
    if (wanted[node.outputs[0]] && gradients.contains(node.outputs[0]) && node.op->gradient) {
      GradientBuilder builder(graph, id, wanted, gradients);
      node.op->gradient(builder);
    }
    for (const TensorId input : node.inputs) {
      if (!graph.tensors[input].is_source() || readers[input].front() != id) continue;
      if (const auto entry = gradients.extract(input)) on_complete(input, entry.mapped());
    }
  }
}

}  // namespace tbench
