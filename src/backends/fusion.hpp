#pragma once

// Which nodes share a kernel. A backend says what it can fuse; the order and the safety are settled here.

#include <functional>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace tbench {

/// Nodes of one kernel, in the graph's order.
using Group = std::vector<NodeId>;

/// Whether `node`, which reads a tensor that `group` computes, may join it.
using JoinRule = std::function<bool(const Group& group, NodeId node)>;

/// Splits the graph into groups, in an order in which they can run. With `fuse`, a node joins the group of a tensor
/// that it alone reads where `may_join` allows, and connected elementwise nodes that are left form groups of their own.
std::vector<Group> group_nodes(const Graph& graph, bool fuse, const JoinRule& may_join);

/// The node that picks a group's kernel: the one that is no elementwise node or broadcast, if there is one.
NodeId leading_node(const Graph& graph, const Group& group);

/// The tensors that cross a group's border.
struct Border {
  std::vector<TensorId> inputs;
  /// What another group reads, what the graph outputs, and side outputs that nothing reads.
  std::vector<TensorId> outputs;
};
Border border_of(const Graph& graph, const std::vector<std::vector<NodeId>>& readers, std::span<const NodeId> group);

/// One program for a group of elementwise nodes, over the border's inputs and outputs, with its functions expanded.
Program fused_program(const Graph& graph, std::span<const NodeId> group, const Border& border);

}  // namespace tbench
