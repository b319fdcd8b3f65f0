// Flash attention.
#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

/// The kernels take any strides that keep each head's vector whole and aligned.
View heads_of(Lowering& lowering, const Node& node, size_t input) {
  const View view = lowering.input(node, input);
  const bool suits = view.strides[3] == 1 && view.strides[0] % 8 == 0 && view.strides[1] % 8 == 0 &&
                     view.strides[2] % 8 == 0 && !has_strides(view, row_major_strides(view.shape));
  return suits ? view : lowering.row_major(view, view.shape);
}

View heads_output(Lowering& lowering, const Node& node, size_t output) {
  const View view = lowering.output(node, output);
  return lowering.row_major_output(view, view.shape);
}

/// Limits that cuDNN documents, and that neither the frontend nor the heuristics enforce in full.
bool is_supported(const Lowering& lowering, const Attention& sizes) {
  const bool fits = sizes.head_dim <= 128 || (sizes.head_dim == 256 && lowering.device.gpu.architecture == 90);
  return sizes.mask.empty() && is_half(lowering.graph.dtype) && sizes.head_dim % 8 == 0 && fits && sizes.kv_seq > 1;
}

}  // namespace

bool cudnn_attention(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Attention sizes = attention_of(lowering.graph, node);
  if (!is_supported(lowering, sizes)) return false;
  CudnnAttention attention{sizes, heads_of(lowering, node, 0), heads_of(lowering, node, 1), heads_of(lowering, node, 2),
                           heads_output(lowering, node, 0)};
  if (lowering.has_gradient(task.main))
    attention.log_sums = lowering.scratch(DType::f32, {sizes.batch, sizes.heads, sizes.seq, 1});
  auto call =
      lowering.device.cudnn.plan(node.op->name, Engines::compiled, [&](CudnnGraph& graph) { graph.attend(attention); });
  if (call && attention.log_sums) lowering.saved[task.main] = {*attention.log_sums};
  return lowering.add(std::move(call));
}

bool cudnn_attention_backward(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Attention sizes = attention_of(lowering.graph, node);
  const std::vector<View>& log_sums = lowering.saved[node.forward];
  const bool has_ragged_mask =
      sizes.causal && sizes.seq != sizes.kv_seq && (sizes.seq % 64 != 0 || sizes.kv_seq % 64 != 0);
  if (log_sums.empty() || sizes.seq == 1 || has_ragged_mask) return false;
  const CudnnAttention attention{sizes,
                                 heads_of(lowering, node, 0),
                                 heads_of(lowering, node, 1),
                                 heads_of(lowering, node, 2),
                                 heads_of(lowering, node, 3),
                                 log_sums[0]};
  const View dy = heads_of(lowering, node, 4);
  const View dq = heads_output(lowering, node, 0);
  const View dk = heads_output(lowering, node, 1);
  const View dv = heads_output(lowering, node, 2);
  return lowering.add(lowering.device.cudnn.plan(
      node.op->name, Engines::compiled, [&](CudnnGraph& graph) { graph.attend_backward(attention, dy, dq, dk, dv); }));
}

}  // namespace tbench::cuda
