#include "backends/cpu/kernels/attention.hpp"

#include "backends/cpu/lower/lowerings.hpp"

namespace tbench::cpu {
namespace {

void lower_attention(Lowering& lowering, bool backward) {
  const Node& node = lowering.node();
  const auto plan = std::make_shared<AttentionKernel>(attention_of(lowering.graph, node),
                                                      lowering.graph.input(node, 0).dtype, backward);
  std::vector<Buffer> buffers;
  buffers.reserve(node.inputs.size() + node.outputs.size());
  for (const TensorId input : node.inputs) buffers.push_back(lowering.read_row_major(input));
  for (const TensorId output : node.outputs) buffers.push_back(lowering.write_row_major(output));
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

}  // namespace

void simd_attention(Lowering& lowering) { lower_attention(lowering, false); }
void simd_attention_backward(Lowering& lowering) { lower_attention(lowering, true); }

}  // namespace tbench::cpu
