// Flash attention. cuDNN knows it by the pattern of these graphs, so their operations and order are not free.
#include <limits>

#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

using Tensor = CudnnGraph::Tensor;

/// The kernels take any strides that keep each head's vector whole and aligned.
View heads_of(Lowering& lowering, const View& view) {
  const bool suits = view.strides[3] == 1 && view.strides[0] % 8 == 0 && view.strides[1] % 8 == 0 &&
                     view.strides[2] % 8 == 0 && !has_strides(view, row_major_strides(view.shape));
  return suits ? view : lowering.row_major(view, view.shape);
}

View transposed(const View& view) { return permuted(view, {0, 1, 3, 2}); }

/// Limits that cuDNN documents, and that its heuristics do not all enforce.
bool is_supported(const Lowering& lowering, const Attention& sizes) {
  if (!sizes.mask.empty()) return false;
  const int architecture = lowering.device.gpu.architecture;
  const bool fits = sizes.head_dim <= 128 || (sizes.head_dim == 256 && architecture == 90);
  return is_half(lowering.graph.dtype) && architecture >= 80 && sizes.head_dim % 8 == 0 && fits && sizes.kv_seq > 1;
}

Shape per_query(const Attention& sizes, int64_t width) { return {sizes.batch, sizes.heads, sizes.seq, width}; }

Tensor scaled_scores(CudnnGraph& graph, const Attention& sizes, const Tensor& q, const Tensor& k, const Tensor& scale) {
  return graph.pointwise(CUDNN_POINTWISE_MUL, {graph.matmul(q, k, graph.inner(per_query(sizes, sizes.kv_seq))), scale});
}

Tensor masked(CudnnGraph& graph, const Attention& sizes, const Tensor& scores) {
  if (!sizes.causal || sizes.seq == 1) return scores;
  Tensor last_key = graph.indices(scores, 2);
  if (sizes.kv_seq != sizes.seq) {
    last_key = graph.pointwise(CUDNN_POINTWISE_ADD, {last_key, graph.integer(sizes.kv_seq)}, {}, CUDNN_DATA_INT32);
    last_key = graph.pointwise(CUDNN_POINTWISE_SUB, {last_key, graph.integer(sizes.seq)}, {}, CUDNN_DATA_INT32);
  }
  const Tensor visible =
      graph.pointwise(CUDNN_POINTWISE_CMP_GE, {last_key, graph.indices(scores, 3)}, {}, CUDNN_DATA_BOOLEAN);
  return graph.pointwise(CUDNN_POINTWISE_BINARY_SELECT,
                         {scores, graph.scalar(std::numeric_limits<float>::lowest()), visible});
}

/// result = weights' x, summed over the query heads that share a kv head.
void add_kv_gradient(CudnnGraph& graph, const Attention& sizes, const Tensor& weights, const Tensor& x,
                     const View& result) {
  const cudnnDataType_t type = cudnn_type(result.dtype);
  const Tensor by_key = graph.transpose(weights, type);
  if (sizes.heads == sizes.kv_heads) {
    graph.matmul(by_key, x, graph.memory(result));
    return;
  }
  const Tensor by_head =
      graph.matmul(by_key, x, graph.inner({sizes.batch, sizes.heads, sizes.kv_seq, sizes.head_dim}, type));
  graph.reduce(CUDNN_REDUCE_TENSOR_ADD, by_head, graph.memory(result));
}

}  // namespace

bool cudnn_attention(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Attention sizes = attention_of(lowering.graph, node);
  if (!is_supported(lowering, sizes)) return false;
  const View q = heads_of(lowering, lowering.input(node, 0));
  const View k = heads_of(lowering, lowering.input(node, 1));
  const View v = heads_of(lowering, lowering.input(node, 2));
  const View y = lowering.row_major_output(lowering.output(node), q.shape);
  const View log_sums = lowering.scratch(DType::f32, per_query(sizes, 1));
  auto call = lowering.device.cudnn.plan(node.op->name, Engines::compiled, [&](CudnnGraph& graph) {
    const Tensor queries = graph.memory(q);
    const Tensor keys = graph.memory(transposed(k));
    const Tensor scores = masked(graph, sizes, scaled_scores(graph, sizes, queries, keys, graph.scalar(sizes.scale)));
    const Tensor top = graph.reduce(CUDNN_REDUCE_TENSOR_MAX, scores, graph.inner(log_sums.shape));
    const Tensor weights = graph.pointwise(CUDNN_POINTWISE_EXP, {graph.pointwise(CUDNN_POINTWISE_SUB, {scores, top})});
    const Tensor sum = graph.reduce(CUDNN_REDUCE_TENSOR_ADD, weights, graph.inner(log_sums.shape));
    graph.pointwise(CUDNN_POINTWISE_ADD, {top, graph.pointwise(CUDNN_POINTWISE_LOG, {sum})}, graph.memory(log_sums));
    const Tensor p =
        graph.pointwise(CUDNN_POINTWISE_DIV, {weights, sum}, graph.inner_like(weights, cudnn_type(q.dtype)));
    const Tensor values = graph.memory(v);
    graph.matmul(p, values, graph.memory(y));
  });
  if (call) lowering.saved[task.main] = {log_sums};
  return lowering.add(std::move(call));
}

bool cudnn_attention_backward(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Attention sizes = attention_of(lowering.graph, node);
  const std::vector<View>& log_sums = lowering.saved[node.forward];
  const bool has_ragged_mask =
      sizes.causal && sizes.seq != sizes.kv_seq && (sizes.seq % 64 != 0 || sizes.kv_seq % 64 != 0);
  if (log_sums.empty() || sizes.seq == 1 || has_ragged_mask) return false;
  std::vector<View> in;
  std::vector<View> out;
  in.reserve(node.inputs.size());
  out.reserve(node.outputs.size());
  for (const TensorId input : node.inputs) in.push_back(heads_of(lowering, lowering.view(input)));
  for (const TensorId output : node.outputs) {
    out.push_back(lowering.row_major_output(lowering.view(output), lowering.graph.tensors[output].shape));
  }
  // The engine wants memory for these two, and clears it by itself.
  const View dots = lowering.scratch(DType::f32, per_query(sizes, 1));
  const View dq_sums = lowering.scratch(DType::f32, out[0].shape);

  return lowering.add(lowering.device.cudnn.plan(node.op->name, Engines::compiled, [&](CudnnGraph& graph) {
    const auto times = [&](const Tensor& a, const Tensor& b) { return graph.pointwise(CUDNN_POINTWISE_MUL, {a, b}); };
    const auto minus = [&](const Tensor& a, const Tensor& b) { return graph.pointwise(CUDNN_POINTWISE_SUB, {a, b}); };
    const Tensor q = graph.memory(in[0]);
    const Tensor k = graph.memory(transposed(in[1]));
    const Tensor v = graph.memory(transposed(in[2]));
    const Tensor y = graph.memory(in[3]);
    const Tensor dy = graph.memory(in[4]);
    const Tensor scale = graph.scalar(sizes.scale);

    const Tensor sum = graph.reduce(CUDNN_REDUCE_TENSOR_ADD, times(dy, y), graph.inner(dots.shape));
    const Tensor dot = graph.pointwise(CUDNN_POINTWISE_MUL, {sum, graph.scalar(1)}, graph.memory(dots));
    const Tensor scores = scaled_scores(graph, sizes, q, k, scale);
    const Tensor p =
        graph.pointwise(CUDNN_POINTWISE_EXP, {minus(masked(graph, sizes, scores), graph.memory(log_sums[0]))});
    add_kv_gradient(graph, sizes, p, dy, out[2]);
    const Tensor ds = times(times(minus(graph.matmul(dy, v, graph.inner_like(p)), dot), p), scale);
    add_kv_gradient(graph, sizes, ds, q, out[1]);
    const Tensor dq = graph.matmul(ds, graph.transpose(k, cudnn_type(in[1].dtype)), graph.memory(dq_sums));
    graph.pointwise(CUDNN_POINTWISE_IDENTITY, {dq}, graph.memory(out[0]));
  }));
}

}  // namespace tbench::cuda
