#include "graph/graph.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/random.hpp"
#include "graph/op.hpp"

namespace tbench {

OpKind Node::kind() const { return program.on_integers ? OpKind::integer_elementwise : op->kind; }

bool Graph::has_state() const {
  return std::ranges::any_of(tensors, [](const Tensor& tensor) { return tensor.overwrites != kNone; });
}

bool Graph::is_output(TensorId tensor) const { return std::ranges::find(outputs, tensor) != outputs.end(); }

std::vector<TensorId> Graph::sources() const {
  std::vector<TensorId> found;
  for (TensorId id = 0; id < tensors.size(); ++id) {
    if (tensors[id].is_source()) found.push_back(id);
  }
  return found;
}

bool Graph::may_be_packed(TensorId source) const {
  const auto reads_untimed = [&](const Node& node) {
    return !node.timed && std::ranges::count(node.inputs, source) > 0;
  };
  return tensors[source].role != Role::input || (pass == Pass::backward && std::ranges::any_of(nodes, reads_untimed));
}

std::vector<std::vector<NodeId>> Graph::readers() const {
  std::vector<std::vector<NodeId>> found(tensors.size());
  for (NodeId id = 0; id < nodes.size(); ++id) {
    for (const TensorId input : nodes[id].inputs) {
      if (found[input].empty() || found[input].back() != id) found[input].push_back(id);
    }
  }
  return found;
}

Shape Graph::strides(TensorId tensor) const {
  const Shape& shape = tensors[tensor].shape;
  return tensors[tensor].image && layout == Layout::nhwc ? channels_last_strides(shape) : row_major_strides(shape);
}

double flops_of(const Graph& graph, const Node& node) {
  return node.op->flops ? node.op->flops(graph, node) : static_cast<double>(graph.output(node).elements());
}

Cost cost_of(const Graph& graph) {
  Cost cost;
  std::vector<bool> entering(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    if (!node.timed) continue;
    cost.flops += flops_of(graph, node);
    for (const TensorId input : node.inputs) {
      const Tensor& tensor = graph.tensors[input];
      entering[input] = tensor.is_source() || !graph.nodes[tensor.producer].timed;
    }
  }
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    if (entering[id]) cost.bytes += graph.tensors[id].bytes();
    const Tensor& tensor = graph.tensors[id];
    if (tensor.role == Role::weight)
      cost.parameters += tensor.elements() * (tensor.content == Content::nibbles ? 2 : 1);
  }
  for (const TensorId output : graph.outputs) cost.bytes += graph.tensors[output].bytes();
  return cost;
}

uint64_t seed_of(std::string_view name, uint64_t seed) {
  for (const unsigned char letter : name) seed = Random(seed).next() + letter;
  return Random(seed).next();
}

HostTensor seeded_values(const Tensor& tensor, uint64_t seed) {
  if (tensor.given) return tensor.given(seed);
  Random random(seed_of(tensor.name, seed));
  HostTensor values(tensor.dtype, tensor.shape);
  const int64_t elements = values.elements();
  const auto [low, high] = tensor.fill;
  if (!is_float(tensor.dtype) || tensor.content == Content::whole_numbers) {
    const double least = std::ceil(low);
    const auto choices = std::max<int64_t>(std::llround(std::floor(high) - least) + 1, 1);
    for (int64_t index = 0; index < elements; ++index) values.set(index, least + random.below(choices));
    return values;
  }
  std::array<float, 1024> room;
  for (int64_t first = 0; first < elements; first += room.size()) {
    const std::span block(room.data(), std::min(std::ssize(room), elements - first));
    for (float& value : block) value = low + (high - low) * random.fraction();
    values.write(first, block);
  }
  for (int64_t index = 0; tensor.content == Content::some_nans && index < elements; ++index) {
    if (random.below(4) == 0) values.set(index, NAN);
  }
  return values;
}

}  // namespace tbench
