#pragma once

// Each function turns the current group of a Lowering into kernels.

#include "backends/cpu/lowering.hpp"

namespace tbench::cpu {

/// Whether oneDNN can do `node` at the end of the convolution or product that `group` starts with.
bool joins_as_post_op(const Graph& graph, const Group& group, NodeId node);
/// Whether `node` fits in one SIMD kernel with the batch norm in `group`, or is a batch norm that `group` fits before.
bool joins_batchnorm(const Graph& graph, const Group& group, NodeId node);

void onednn_matmul(Lowering& lowering);
void onednn_linear(Lowering& lowering);
void onednn_linear_data(Lowering& lowering);
void onednn_linear_weights(Lowering& lowering);
void onednn_convolution(Lowering& lowering);
void onednn_convolution_data(Lowering& lowering);
void onednn_convolution_weights(Lowering& lowering);
void onednn_pool(Lowering& lowering);
void onednn_pool_backward(Lowering& lowering);
void onednn_batchnorm(Lowering& lowering);
void onednn_batchnorm_backward(Lowering& lowering);
void onednn_row_norm(Lowering& lowering);
void onednn_layernorm_backward(Lowering& lowering);
void onednn_softmax(Lowering& lowering);
void onednn_softmax_backward(Lowering& lowering);
void onednn_reduction(Lowering& lowering);
void onednn_elementwise(Lowering& lowering);

void simd_batchnorm(Lowering& lowering);
void simd_batchnorm_backward(Lowering& lowering);
void simd_row_norm(Lowering& lowering);
void simd_row_norm_backward(Lowering& lowering);
void simd_softmax(Lowering& lowering);
void simd_softmax_backward(Lowering& lowering);
void simd_cross_entropy(Lowering& lowering);
void simd_cross_entropy_backward(Lowering& lowering);
void simd_attention(Lowering& lowering);
void simd_attention_backward(Lowering& lowering);
void simd_reduction(Lowering& lowering);

/// A group of elementwise nodes as one SIMD or libm kernel.
void lower_program(Lowering& lowering);
void lower_broadcast(Lowering& lowering);
void lower_reshape(Lowering& lowering);
void lower_permute(Lowering& lowering);
void lower_concat(Lowering& lowering);
void lower_slice(Lowering& lowering);
void lower_allreduce(Lowering& lowering);

/// The name of this backend's own kernels, such as "simd:avx2".
std::string simd_name();

/// What oneDNN's forward primitives are for in this graph.
inline dnnl::prop_kind forward_kind(const Graph& graph) {
  return graph.pass == Pass::forward ? dnnl::prop_kind::forward_inference : dnnl::prop_kind::forward_training;
}

}  // namespace tbench::cpu
