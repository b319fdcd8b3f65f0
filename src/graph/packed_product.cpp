#include "graph/packed_product.hpp"

namespace tbench {

PackedProduct packed_product_of(const Graph& graph, const Node& node) {
  const bool follows_quantise = node.is(OpKind::packed_linear) && graph.input(node, 1).role == Role::computed;
  const size_t place = follows_quantise ? 2 : 1;
  const Tensor& weight = graph.input(node, place);
  const int bits = weight.dtype == DType::u8 ? 4 : 8 * size_of(weight.dtype);
  const int64_t depth = weight.shape[1] * (bits == 4 ? 2 : 1);
  const int64_t rows = graph.input(node, place - 1).elements() / (node.is(OpKind::packed_linear) ? depth : 1);
  PackedProduct product{rows, weight.shape[0], depth, bits, 0, weight.dtype, place};
  if (bits <= 8) product.group = depth / graph.input(node, place + 1).shape[1];
  if (const size_t next = place + 1 + product.is_quantised(); next < node.inputs.size()) product.bias = next;
  return product;
}

}  // namespace tbench
