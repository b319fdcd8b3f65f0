#include "backends/cpu/kernels/attention.hpp"

#include "backends/cpu/lower/lowerings.hpp"

namespace tbench::cpu {

void simd_attention(Lowering& lowering) {
  using enum AttentionKernel::TensorIndex;
  const Node& node = lowering.node();
  const Attention sizes = attention_of(lowering.graph, node);
  const bool backward = node.is(OpKind::attention_backward);
  const auto plan = std::make_shared<AttentionKernel>(sizes, lowering.graph.input(node, 0).dtype, backward);
  std::vector<Buffer> buffers(kMask + 1);
  for (size_t input = 0; input < node.inputs.size(); ++input) {
    const bool is_mask = !sizes.mask.empty() && input + 1 == node.inputs.size();
    buffers[is_mask ? size_t{kMask} : input] = lowering.read_row_major(node.inputs[input]);
  }
  for (size_t output = 0; output < node.outputs.size(); ++output)
    buffers[(backward ? kDq : kY) + output] = lowering.write_row_major(node.outputs[output]);
  const Buffer scratch = lowering.scratch(plan->scratch_bytes());
  lowering.emit(simd_name(), [=](const Addresses& at) -> Kernel {
    std::vector<Array> tensors;
    tensors.reserve(buffers.size());
    for (const Buffer& buffer : buffers) tensors.push_back(at[buffer]);
    plan->bind(std::move(tensors), at.of(scratch));
    return [plan] { plan->run(); };
  });
  for (const std::string& name : plan->product_names()) lowering.emit(name, nullptr);
}

}  // namespace tbench::cpu
