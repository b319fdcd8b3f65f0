#include "workloads/eight_bit_layers.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "graph/eight_bit_product.hpp"
#include "graph/op.hpp"
#include "workloads/parameters.hpp"

namespace tbench {
namespace {

/// The root mean square that a result is scaled to.
double usual_size(DType dtype) { return dtype == DType::i8 ? 28 : 1; }

/// Without VNNI, oneDNN adds pairs of products in 16 bits, which saturate, or else it halves the weights first. Even
/// weights up to 62 come through both exactly.
void keep_from_saturating(Tensor& factor) {
  if (factor.dtype != DType::i8 || !factor.is_source()) return;
  const Tensor halves{.name = factor.name, .shape = factor.shape, .dtype = DType::i8, .fill = {-31, 31}};
  factor.fill = {-62, 62};
  factor.given = [halves](uint64_t seed) {
    HostTensor values = seeded_values(halves, seed);
    for (std::byte& code : values.bytes()) code <<= 1;
    return values;
  };
}

double size_of_values(const Tensor& tensor) {
  const auto [low, high] = tensor.fill;
  // What is computed has mostly been through a ReLU.
  return tensor.is_source() ? std::sqrt((low * low + low * high + high * high) / 3) : 0.75 * usual_size(tensor.dtype);
}

}  // namespace

bool multiplies_in_eight_bits(const Graph& graph, const Node& node) {
  return node.is(OpKind::matmul, OpKind::linear, OpKind::convolution) && !node.inputs.empty() &&
         is_eight_bit(graph.input(node, 0).dtype);
}

TensorId add_eight_bit_product(Graph& graph, Node node, const EightBitEpilogue& epilogue) {
  const DType dtype = graph.input(node, 0).dtype;
  if (graph.pass != Pass::forward)
    throw KeyError("pass", "{} in {} is for inference; use `pass: forward`", node.op->name, name_of(dtype));
  if (node.inputs.size() != node.op->activations)
    throw KeyError("in", "{} in {} takes its {} activations, and no weight", node.op->name, name_of(dtype),
                   node.op->activations);
  TensorId bias = kNone;
  for (Tensor& own : parameters_of(graph, node)) {
    const bool is_bias = own.name == "bias";
    const double reach = is_bias ? usual_size(dtype) / 4 : 1;
    const TensorId id = add_source(
        graph, {node.name + "." + own.name, own.shape, is_bias ? DType::f32 : dtype, Role::weight, {-reach, reach}});
    is_bias ? void(bias = id) : node.inputs.push_back(id);
  }
  keep_from_saturating(graph.tensors[node.inputs[1]]);

  Node sized = node;
  sized.outputs = {add_source(graph, node.op->outputs(graph, node)[0])};
  const double of_sum = std::sqrt(node.op->terms(graph, sized)) * size_of_values(graph.input(node, 0)) *
                        size_of_values(graph.input(node, 1));
  graph.tensors.pop_back();
  const double wanted = usual_size(dtype) / (epilogue.residual != kNone ? 4 : 1);
  node.params = node.params.with("of", node.op->name)
                    .with("scale", static_cast<float>(wanted / of_sum))
                    .with("relu", epilogue.relu);
  node.op = find_op(node.is(OpKind::convolution) ? "eight_bit_convolution" : "eight_bit_matmul");
  std::ranges::copy_if(std::array{bias, epilogue.residual}, std::back_inserter(node.inputs),
                       [](TensorId id) { return id != kNone; });
  return add_node(graph, std::move(node))[0];
}

}  // namespace tbench
