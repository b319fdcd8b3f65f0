#include "backends/fusion.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace tbench {
namespace {

constexpr size_t kLargestGroup = 64;

template <class List, class Item>
bool holds(const List& list, Item item) {
  return std::ranges::find(list, item) != list.end();
}

/// A kernel computes in f32, so a cast to less happens only when the result is stored.
bool must_be_stored(const Graph& graph, const Node& node) {
  const DType dtype = graph.output(node).dtype;
  return node.is_elementwise() && node.params.has("to") && (is_half(dtype) || is_integer(dtype));
}

/// A group runs where its last node stands, so joining a later node delays all of it.
class Grouper {
 public:
  explicit Grouper(const Graph& graph)
      : graph_(graph),
        readers_(graph.readers()),
        overwriter_(graph.tensors.size(), kNone),
        groups_(graph.nodes.size()),
        last_(graph.nodes.size()) {
    for (const Tensor& tensor : graph.tensors) {
      if (tensor.overwrites != kNone) overwriter_[tensor.overwrites] = tensor.producer;
    }
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
      groups_[id] = {id};
      last_[id] = id;
    }
  }

  void fuse(NodeId node, const JoinRule& may_join) {
    const std::vector<TensorId> inputs = computed_inputs(node);
    for (const TensorId input : inputs) {
      const Group& group = group_of(input);
      const bool reads_alone = readers_[input].size() == 1 && !graph_.is_output(input);
      if (reads_alone && can_wait(group, node) && may_join(group, node)) return merge(last_[group[0]], node);
    }
    if (!graph_.nodes[node].is(OpKind::elementwise)) return;
    for (const TensorId input : inputs) {
      const Group& group = group_of(input);
      const bool elementwise =
          std::ranges::all_of(group, [&](NodeId id) { return graph_.nodes[id].is(OpKind::elementwise); });
      if (elementwise && group.back() != node && can_wait(group, node)) merge(group.back(), node);
    }
  }

  std::vector<Group> groups() && {
    std::erase_if(groups_, [](const Group& group) { return group.empty(); });
    return std::move(groups_);
  }

 private:
  const Group& group_of(TensorId tensor) const { return groups_[last_[graph_.tensors[tensor].producer]]; }

  /// The latest first, since its producer has the least far to move.
  std::vector<TensorId> computed_inputs(NodeId node) const {
    std::vector<TensorId> inputs = graph_.nodes[node].inputs;
    std::erase_if(inputs, [&](TensorId input) { return graph_.tensors[input].is_source(); });
    std::ranges::sort(inputs, std::greater{}, [&](TensorId input) { return group_of(input).back(); });
    return inputs;
  }

  /// Whether no node before `node` needs what `group` computes, or overwrites what it reads.
  bool can_wait(const Group& group, NodeId node) const {
    if (graph_.nodes[group[0]].timed != graph_.nodes[node].timed) return false;
    if (group.size() + groups_[node].size() > kLargestGroup) return false;
    const auto in_the_way = [&](NodeId other) {
      return other != kNone && other < node && last_[other] != node && !holds(group, other);
    };
    for (const NodeId member : group) {
      if (must_be_stored(graph_, graph_.nodes[member])) return false;
      for (const TensorId output : graph_.nodes[member].outputs) {
        if (std::ranges::any_of(readers_[output], in_the_way)) return false;
      }
      for (const TensorId input : graph_.nodes[member].inputs) {
        if (in_the_way(overwriter_[input])) return false;
      }
    }
    return true;
  }

  void merge(NodeId from, NodeId into) {
    for (const NodeId member : std::exchange(groups_[from], {})) {
      last_[member] = into;
      groups_[into].push_back(member);
    }
    std::ranges::sort(groups_[into]);
  }

  const Graph& graph_;
  std::vector<std::vector<NodeId>> readers_;
  std::vector<NodeId> overwriter_;  ///< by tensor
  std::vector<Group> groups_;       ///< by last node
  std::vector<NodeId> last_;        ///< by node: the last of its group
};

}  // namespace

std::vector<Group> group_nodes(const Graph& graph, bool fuse, const JoinRule& may_join) {
  Grouper grouper(graph);
  for (NodeId node = 0; fuse && node < graph.nodes.size(); ++node) grouper.fuse(node, may_join);
  return std::move(grouper).groups();
}

NodeId leading_node(const Graph& graph, const Group& group) {
  const auto found = std::ranges::find_if(
      group, [&](NodeId id) { return !graph.nodes[id].is(OpKind::elementwise, OpKind::broadcast); });
  return found == group.end() ? group.back() : *found;
}

Border border_of(const Graph& graph, const std::vector<std::vector<NodeId>>& readers, std::span<const NodeId> group) {
  const auto inside = [&](NodeId node) { return holds(group, node); };
  Border border;
  for (const NodeId member : group) {
    for (const TensorId input : graph.nodes[member].inputs) {
      if (!inside(graph.tensors[input].producer) && !holds(border.inputs, input)) border.inputs.push_back(input);
    }
    for (const TensorId output : graph.nodes[member].outputs) {
      const bool stays_inside = !readers[output].empty() && std::ranges::all_of(readers[output], inside);
      if (!stays_inside || graph.is_output(output)) border.outputs.push_back(output);
    }
  }
  return border;
}

Program fused_program(const Graph& graph, std::span<const NodeId> group, const Border& border) {
  Program fused{.inputs = static_cast<int>(border.inputs.size()),
                .on_integers = graph.nodes[group[0]].program.on_integers};
  std::map<TensorId, Argument> values;
  for (int index = 0; index < fused.inputs; ++index) values[border.inputs[index]] = Argument::input(index);
  for (const NodeId member : group) {
    const Node& node = graph.nodes[member];
    std::vector<Argument> results;
    for (Instruction instruction : node.program.instructions) {
      for (Argument* argument : instruction.arguments()) {
        if (argument->kind == Argument::Kind::constant) continue;
        *argument = argument->kind == Argument::Kind::input ? values.at(node.inputs[argument->index])
                                                            : results[argument->index];
      }
      results.push_back(fused.add_expanded(instruction));
    }
    for (size_t index = 0; index < node.outputs.size(); ++index)
      values[node.outputs[index]] = results[node.program.outputs[index]];
  }
  for (const TensorId output : border.outputs) {
    int instruction = values.at(output).index;
    if (holds(fused.outputs, instruction)) {  // kernels keep one destination for each instruction
      fused.instructions.push_back({Function::copy, Argument::result(instruction)});
      instruction = fused.instructions.size() - 1;
    }
    fused.outputs.push_back(instruction);
  }
  return fused;
}

}  // namespace tbench
