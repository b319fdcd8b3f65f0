#include "backends/cpu/kernels/caches.hpp"

#include "backends/cpu/lower/lowerings.hpp"

namespace tbench::cpu {

void simd_cache_write(Lowering& lowering) {
  const Node& node = lowering.node();
  const Buffer cache = lowering.read_row_major(node.inputs[0]);
  const Buffer rows = lowering.read_row_major(node.inputs[1]);
  const Buffer positions = lowering.read_row_major(node.inputs[2]);
  lowering.write_over(node.outputs[0], cache, cache.layout);
  lowering.emit(simd_name(), [=, shape = lowering.graph.output(node).shape,
                              seq = lowering.graph.input(node, 1).shape[2]](const Addresses& at) {
    return cache_write_kernel(shape, seq, at[rows], at[positions].labels(), at[cache]);
  });
}

void simd_cached_attention(Lowering& lowering) {
  const Node& node = lowering.node();
  std::array<Buffer, 4> inputs;
  std::ranges::transform(node.inputs, inputs.begin(), [&](TensorId input) { return lowering.read_row_major(input); });
  const Buffer y = lowering.write_row_major(node.outputs[0]);
  lowering.emit(simd_name(), [=, sizes = attention_of(lowering.graph, node)](const Addresses& at) {
    return cached_attention_kernel(sizes, at[inputs[0]], at[inputs[1]], at[inputs[2]], at.of(inputs[3]), at[y]);
  });
}

}  // namespace tbench::cpu
