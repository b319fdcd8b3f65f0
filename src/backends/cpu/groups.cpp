#include "backends/cpu/groups.hpp"

#include <algorithm>

#include "backends/cpu/lower/lowerings.hpp"

namespace tbench::cpu {
namespace {

std::vector<size_t> places_of_nodes(const Graph& graph, const std::vector<Group>& groups) {
  std::vector<size_t> group_of(graph.nodes.size());
  for (size_t index = 0; index < groups.size(); ++index) {
    for (const NodeId member : groups[index]) group_of[member] = index;
  }
  return group_of;
}

/// Moves each broadcast that one group of elementwise nodes alone reads into that group, whose kernel then repeats the
/// small tensor as it goes.
void absorb_broadcasts(const Graph& graph, std::vector<Group>& groups) {
  const auto readers = graph.readers();
  const std::vector<size_t> group_of = places_of_nodes(graph, groups);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (!node.is(OpKind::broadcast) || node.params.number("scale") != 1 || graph.is_output(node.outputs[0])) continue;
    const std::vector<NodeId>& its_readers = readers[node.outputs[0]];
    const auto reads_in_step = [&](NodeId reader) {
      return group_of[reader] == group_of[its_readers[0]] && graph.nodes[reader].timed == node.timed;
    };
    if (its_readers.empty() || !std::ranges::all_of(its_readers, reads_in_step)) continue;
    Group& group = groups[group_of[its_readers[0]]];
    if (!graph.nodes[leading_node(graph, group)].is(OpKind::elementwise)) continue;
    group.insert(std::ranges::lower_bound(group, id), id);
    groups[group_of[id]].clear();
  }
  std::erase(groups, Group{});
}

/// Moves each group whose result only one convolution reads to the front of that one's group, if `may_precede` agrees.
void absorb_before_convolutions(const Graph& graph, std::vector<Group>& groups,
                                bool (*may_precede)(const Graph&, const Group&, const Group&)) {
  const auto readers = graph.readers();
  const std::vector<size_t> group_of = places_of_nodes(graph, groups);
  const auto has_one_head = [&](const Group& group) {
    return std::ranges::none_of(group.begin() + 1, group.end(),
                                [&](NodeId id) { return graph.nodes[id].is(OpKind::convolution); });
  };
  for (Group& first : groups) {
    const Node& last = graph.nodes[first.back()];
    const TensorId between = last.outputs[0];
    if (readers[between].size() != 1 || graph.is_output(between)) continue;
    Group& second = groups[group_of[readers[between][0]]];
    const Node& head = graph.nodes[second[0]];
    if (!head.is(OpKind::convolution) || head.inputs[0] != between || head.timed != last.timed ||
        !has_one_head(first) || !has_one_head(second) || !may_precede(graph, first, second))
      continue;
    second.insert(second.begin(), first.begin(), first.end());
    first.clear();
  }
  std::erase(groups, Group{});
}

}  // namespace

std::vector<Group> choose_groups(const Graph& graph, const CompileOptions& options) {
  const bool onednn_only = options.impl == "onednn";
  std::vector<Group> groups;
  for (Group& group : group_nodes(graph, options.fuse, [&](const Group& group, NodeId node) {
         return joins_epilogue(graph, group, node, is_post_op) || (!onednn_only && joins_batchnorm(graph, group, node));
       })) {
    if (onednn_only && graph.nodes[leading_node(graph, group)].is_elementwise()) {
      for (const NodeId member : group) groups.push_back({member});  // oneDNN has no kernel for an expression
    } else {
      groups.push_back(std::move(group));
    }
  }
  if (!options.fuse || onednn_only) return groups;
  absorb_broadcasts(graph, groups);
  if (graph.pass != Pass::forward) return groups;
  absorb_before_convolutions(graph, groups, expands_for_depthwise);
  absorb_before_convolutions(graph, groups, gates_pointwise);
  return groups;
}

}  // namespace tbench::cpu
