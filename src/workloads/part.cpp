#include "workloads/part.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tbench {
namespace {

bool is_at_or_below(std::string_view node, std::string_view name) {
  return node.starts_with(name) && (node.size() == name.size() || node[name.size()] == '.');
}

/// The names that could stand where `name` stops matching.
std::vector<std::string> names_near(const Graph& graph, std::string_view name) {
  constexpr size_t kShown = 24;
  const size_t dot = name.rfind('.');
  const std::string_view parent = dot == std::string_view::npos ? "" : name.substr(0, dot + 1);
  std::vector<std::string> names;
  for (const Node& node : graph.nodes) {
    if (!node.name.starts_with(parent) || names.size() == kShown) continue;
    std::string child = node.name.substr(0, node.name.find('.', parent.size()));
    if (std::ranges::count(names, child) == 0) names.push_back(std::move(child));
  }
  return names.empty() && !parent.empty() ? names_near(graph, name.substr(0, dot)) : names;
}

/// The first and last node that `name` stands for; an empty name stands for all.
std::pair<NodeId, NodeId> span_of(const Graph& graph, std::string_view name) {
  NodeId first = kNone;
  NodeId last = kNone;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (!name.empty() && !is_at_or_below(graph.nodes[id].name, name)) continue;
    if (first == kNone) first = id;
    last = id;
  }
  if (first == kNone) {
    throw KeyError("part", "no node is named '{}'; there are {}", name, fmt::join(names_near(graph, name), ", "));
  }
  return {first, last};
}

/// The nodes from `first` to `last` as a graph. What they read from earlier nodes becomes an input.
Graph extract(const Graph& whole, NodeId first, NodeId last, const std::set<TensorId>& outputs) {
  Graph graph{.dtype = whole.dtype, .layout = whole.layout, .pass = whole.pass};
  std::map<TensorId, TensorId> renumbered;
  for (NodeId id = first; id <= last; ++id) {
    for (const TensorId tensor : whole.nodes[id].inputs) renumbered[tensor] = kNone;
    for (const TensorId tensor : whole.nodes[id].outputs) renumbered[tensor] = kNone;
  }
  for (auto& [old_id, new_id] : renumbered) {
    new_id = graph.tensors.size();
    Tensor& tensor = graph.tensors.emplace_back(whole.tensors[old_id]);
    if (tensor.is_source()) continue;
    if (tensor.producer < first) tensor.role = Role::input;
    tensor.producer = tensor.producer < first ? kNone : tensor.producer - first;
  }
  for (NodeId id = first; id <= last; ++id) {
    Node& node = graph.nodes.emplace_back(whole.nodes[id]);
    for (TensorId& tensor : node.inputs) tensor = renumbered[tensor];
    for (TensorId& tensor : node.outputs) tensor = renumbered[tensor];
  }
  for (const TensorId output : outputs) graph.outputs.push_back(renumbered.at(output));
  return graph;
}

}  // namespace

std::pair<std::string_view, std::string_view> ends_of_part(std::string_view range) {
  const size_t dots = range.find("..");
  const std::string_view from = trimmed(range.substr(0, dots));
  return {from, dots == std::string_view::npos ? from : trimmed(range.substr(dots + 2))};
}

Workload cut_part(const Graph& whole, std::string_view range) {
  const auto [from, to] = ends_of_part(range);
  const NodeId first = span_of(whole, from).first;
  const NodeId last = span_of(whole, to).second;
  if (last < first) throw KeyError("part", "'{}' comes before '{}' in the graph; write {}..{}", to, from, to, from);

  const auto readers = whole.readers();
  std::set<TensorId> entering;
  std::set<TensorId> leaving;
  for (NodeId id = first; id <= last; ++id) {
    for (const TensorId input : whole.nodes[id].inputs) {
      if (!whole.tensors[input].is_source() && whole.tensors[input].producer < first) entering.insert(input);
    }
    const TensorId output = whole.nodes[id].outputs[0];
    if (readers[output].empty() || readers[output].back() > last) leaving.insert(output);
  }
  Workload workload{extract(whole, first, last, leaving)};
  if (!entering.empty()) workload.lead_in = extract(whole, 0, first - 1, entering);
  return workload;
}

}  // namespace tbench
