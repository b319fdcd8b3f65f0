#include "graph/graph.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "graph/op.hpp"

namespace tbench {

bool Node::is(std::string_view op_name) const { return op->name == op_name; }

bool Graph::is_output(TensorId tensor) const { return std::ranges::find(outputs, tensor) != outputs.end(); }

std::vector<TensorId> Graph::sources() const {
  std::vector<TensorId> found;
  for (TensorId id = 0; id < tensors.size(); ++id) {
    if (tensors[id].is_source()) found.push_back(id);
  }
  return found;
}

bool Graph::may_be_packed(TensorId source) const {
  return tensors[source].role != Role::input || (pass == Pass::backward && source != sources().back());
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
    if (graph.tensors[id].role == Role::weight) cost.parameters += graph.tensors[id].elements();
  }
  for (const TensorId output : graph.outputs) cost.bytes += graph.tensors[output].bytes();
  return cost;
}

std::vector<float> seeded_values(const Tensor& tensor, uint64_t seed) {
  for (const unsigned char letter : tensor.name) seed = Random(seed).next() + letter;
  Random random(Random(seed).next());
  std::vector<float> values(tensor.elements());
  const auto [low, high] = tensor.fill;
  if (tensor.dtype == DType::i32) {
    for (float& value : values) value = low + random.below(std::llround(high - low) + 1);
    return values;
  }
  for (float& value : values) value = low + (high - low) * random.fraction();
  if (is_half(tensor.dtype)) {
    for (float& value : values) value = round_to(tensor.dtype, value);
  }
  if (tensor.holds_nans) {
    for (float& value : values) value = random.below(4) == 0 ? NAN : value;
  }
  return values;
}

}  // namespace tbench
