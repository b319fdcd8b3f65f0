#include "graph/ops/families.hpp"

#include "base/error.hpp"

namespace tbench::ops {
namespace {

bool are_stored_alike(DType one, DType other) {
  return one == other || (is_stored_as_float(one) && is_stored_as_float(other));
}

}  // namespace

void require_operand(const Graph& graph, const Node& node, size_t index, const Shape& shape, DType dtype) {
  if (index >= node.inputs.size()) return;
  const Tensor& operand = graph.input(node, index);
  if (operand.shape == shape && are_stored_alike(operand.dtype, dtype)) return;
  throw KeyError("in", "{} needs {} {} as its input {}, and '{}' is {} {}", node.op->name, shape_text(shape),
                 name_of(dtype), index + 1, operand.name, shape_text(operand.shape), name_of(operand.dtype));
}

void require_one_dtype(const Graph& graph, const Node& node, size_t count) {
  for (size_t index = 1; index < count; ++index)
    require_operand(graph, node, index, graph.input(node, index).shape, graph.input(node, 0).dtype);
}

}  // namespace tbench::ops
