#pragma once

namespace tbench {

/// The work that a node asks of a kernel. Several ops may share one: `conv1d` and `conv3d`, or a transposed convolution
/// and an ordinary one's gradient. docs/architecture.md lists each one's inputs and outputs.
enum class OpKind {
  // clang-format off
  elementwise, integer_elementwise,
  matmul, linear, linear_backward_data, linear_backward_weights,
  convolution, convolution_backward_data, convolution_backward_weights,
  maxpool, maxpool_backward, avgpool, avgpool_backward,
  batchnorm, batchnorm_training, batchnorm_backward, groupnorm, groupnorm_backward,
  layernorm, layernorm_backward, rmsnorm, rmsnorm_backward,
  softmax, softmax_backward, cross_entropy, cross_entropy_backward,
  attention, attention_backward, rope, embedding, embedding_backward,
  quantise, packed_linear, packed_embedding, eight_bit_product, cache_write, cached_attention,
  sum, mean, amax, broadcast,
  reshape, permute, concat, slice, resample, allreduce,
  opaque,
  // clang-format on
};

}  // namespace tbench
