#include "graph/eight_bit_product.hpp"

#include <cmath>

#include "graph/op.hpp"

namespace tbench {

EightBitProduct eight_bit_product_of(const Graph& graph, const Node& node) {
  EightBitProduct product{.plain = node, .scale = node.params.number("scale"), .relu = node.params.flag("relu")};
  product.plain.op = find_op(node.params.text("of"));
  product.plain.inputs.resize(2);
  for (const TensorId input : std::span(node.inputs).subspan(2))
    (is_eight_bit(graph.tensors[input].dtype) ? product.residual : product.bias) = input;
  return product;
}

double saturated(DType dtype, double value) { return round_to(dtype, is_float(dtype) ? value : std::nearbyint(value)); }

}  // namespace tbench
