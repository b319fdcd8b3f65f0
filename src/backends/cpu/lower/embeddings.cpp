#include "backends/cpu/kernels/embeddings.hpp"

#include "backends/cpu/lower/lowerings.hpp"

namespace tbench::cpu {
namespace {

/// `table` is the weight or its gradient.
void emit_lookup(Lowering& lowering, const Tensor& table, Kernel (*make)(Lookup, Array, Array, Array)) {
  const Node& node = lowering.node();
  const Lookup lookup{lowering.graph.input(node, 0).elements(), table.shape[0], table.shape[1]};
  const Buffer ids = lowering.read_row_major(node.inputs[0]);
  const Buffer from = lowering.read_row_major(node.inputs[1]);
  const Buffer to = lowering.write_row_major(node.outputs[0]);
  lowering.emit(simd_name(), [=](const Addresses& at) { return make(lookup, at[ids], at[from], at[to]); });
}

}  // namespace

void simd_embedding(Lowering& lowering) {
  emit_lookup(lowering, lowering.graph.input(lowering.node(), 1), embedding_kernel);
}

void simd_embedding_backward(Lowering& lowering) {
  emit_lookup(lowering, lowering.graph.output(lowering.node()), embedding_backward_kernel);
}

void simd_rope(Lowering& lowering) {
  const Node& node = lowering.node();
  const Rotation rotation = rotation_of(lowering.graph, node);
  const int64_t rows = lowering.graph.output(node).elements() / rotation.head_dim;
  const Buffer x = lowering.read_row_major(node.inputs[0]);
  const Buffer cosines = lowering.read_row_major(node.inputs[1]);
  const Buffer sines = lowering.read_row_major(node.inputs[2]);
  const Buffer y = lowering.write_row_major(node.outputs[0]);
  lowering.emit(simd_name(), [=](const Addresses& at) {
    return rope_kernel(rotation, rows, at[x], at[cosines].floats(), at[sines].floats(), at[y]);
  });
}

}  // namespace tbench::cpu
