#pragma once

// The kernels that each device has for each kind of node, the best first. `kernel_choice.hpp` picks among them.

#include <algorithm>
#include <array>

#include "base/suppliers.hpp"
#include "graph/op_kind.hpp"

namespace tbench {

namespace cpu {
class Lowering;
/// Turns the current group into kernels. It declines by returning, or by throwing a dnnl::error, before it has asked
/// for any tensor.
using Lower = void(Lowering&);
Lower simd_program, libm_program, integer_program, onednn_elementwise, onednn_matmul, onednn_linear, onednn_linear_data,
    onednn_linear_weights, onednn_convolution, onednn_convolution_data, onednn_convolution_weights, onednn_pool,
    onednn_pool_backward, simd_batchnorm, simd_batchnorm_backward, onednn_batchnorm, onednn_batchnorm_backward,
    simd_groupnorm, simd_groupnorm_backward, simd_row_norm, simd_row_norm_backward, onednn_row_norm,
    onednn_layernorm_backward, simd_softmax, simd_softmax_backward, onednn_softmax, onednn_softmax_backward,
    simd_cross_entropy, simd_cross_entropy_backward, simd_attention, simd_rope, simd_embedding, simd_embedding_backward,
    simd_quantise, simd_packed_linear, simd_packed_embedding, simd_cache_write, simd_cached_attention,
    onednn_eight_bit_product, simd_reduction, onednn_reduction, simd_resample, lower_broadcast, lower_reshape,
    lower_permute, lower_concat, lower_slice, lower_allreduce, tiled_product, tiled_linear_data, tiled_linear_weights,
    tiled_convolution, tiled_attention;
}  // namespace cpu

namespace cuda {
class Lowering;
struct Task;
/// Adds the calls for a group, or declines by returning false.
using Lower = bool(Lowering&, const Task&);
Lower generate_elementwise, generate_integers, generate_rope, generate_embedding, generate_embedding_backward,
    generate_resample, cublas_product, cublas_linear_backward_data, cublas_linear_backward_weights, cudnn_convolution,
    cudnn_convolution_backward_data, cudnn_convolution_backward_weights, cudnn_pool, generate_pool,
    generate_stored_batchnorm, cudnn_batchnorm, generate_batchnorm, cudnn_batchnorm_backward,
    generate_batchnorm_backward, cudnn_row_norm, generate_row_norm, cudnn_row_norm_backward, generate_row_norm_backward,
    generate_softmax, generate_softmax_backward, generate_cross_entropy, generate_cross_entropy_backward,
    cudnn_attention, cublas_attention, cudnn_attention_backward, cublas_attention_backward, generate_reduction,
    generate_quantise, generate_packed_linear, generate_packed_embedding, generate_cache_write,
    generate_cached_attention, cublas_eight_bit_product, generate_broadcast, generate_reshape, generate_permute,
    generate_concat, generate_slice, nccl_allreduce;
}  // namespace cuda

struct Candidate {
  OpKind kind;
  Supplier supplier;
  DeviceKind device;
  /// Whether it takes only some sizes and dtypes, so that other suppliers may stand in for it.
  bool is_partial = false;
};

struct CandidateRow : Candidate {
  constexpr CandidateRow(OpKind kind, Supplier supplier, cpu::Lower* lower, bool is_partial = false)
      : Candidate{kind, supplier, DeviceKind::cpu, is_partial}, on_cpu(lower) {}
  constexpr CandidateRow(OpKind kind, Supplier supplier, cuda::Lower* lower)
      : Candidate{kind, supplier, DeviceKind::cuda}, on_cuda(lower) {}

  cpu::Lower* on_cpu = nullptr;
  cuda::Lower* on_cuda = nullptr;
};

/// Exists only while compiling, so that the program needs none of the CUDA module's functions, nor that the CPU's.
consteval auto candidate_rows() {  // NOLINT(readability-function-size): a table
  using enum OpKind;
  using enum Supplier;
  constexpr bool kPartial = true;
  return std::to_array<CandidateRow>({
      {elementwise, simd, cpu::simd_program},
      {elementwise, onednn, cpu::onednn_elementwise},
      {elementwise, libm, cpu::libm_program},
      {elementwise, nvrtc, cuda::generate_elementwise},
      {integer_elementwise, simd, cpu::integer_program},
      {integer_elementwise, nvrtc, cuda::generate_integers},

      {matmul, simd, cpu::tiled_product, kPartial},
      {matmul, onednn, cpu::onednn_matmul},
      {matmul, cublas, cuda::cublas_product},
      {linear, simd, cpu::tiled_product, kPartial},
      {linear, onednn, cpu::onednn_linear},
      {linear, cublas, cuda::cublas_product},
      {linear_backward_data, simd, cpu::tiled_linear_data, kPartial},
      {linear_backward_data, onednn, cpu::onednn_linear_data},
      {linear_backward_data, cublas, cuda::cublas_linear_backward_data},
      {linear_backward_weights, simd, cpu::tiled_linear_weights, kPartial},
      {linear_backward_weights, onednn, cpu::onednn_linear_weights},
      {linear_backward_weights, cublas, cuda::cublas_linear_backward_weights},

      {convolution, simd, cpu::tiled_convolution, kPartial},
      {convolution, onednn, cpu::onednn_convolution},
      {convolution, cudnn, cuda::cudnn_convolution},
      {convolution_backward_data, simd, cpu::tiled_convolution, kPartial},
      {convolution_backward_data, onednn, cpu::onednn_convolution_data},
      {convolution_backward_data, cudnn, cuda::cudnn_convolution_backward_data},
      {convolution_backward_weights, simd, cpu::tiled_convolution, kPartial},
      {convolution_backward_weights, onednn, cpu::onednn_convolution_weights},
      {convolution_backward_weights, cudnn, cuda::cudnn_convolution_backward_weights},

      {maxpool, onednn, cpu::onednn_pool},
      {maxpool, cudnn, cuda::cudnn_pool},
      {maxpool, nvrtc, cuda::generate_pool},
      {maxpool_backward, onednn, cpu::onednn_pool_backward},
      {maxpool_backward, nvrtc, cuda::generate_pool},
      {avgpool, onednn, cpu::onednn_pool},
      {avgpool, cudnn, cuda::cudnn_pool},
      {avgpool, nvrtc, cuda::generate_pool},
      {avgpool_backward, onednn, cpu::onednn_pool_backward},
      {avgpool_backward, nvrtc, cuda::generate_pool},

      {batchnorm, simd, cpu::simd_batchnorm},
      {batchnorm, onednn, cpu::onednn_batchnorm},
      {batchnorm, nvrtc, cuda::generate_stored_batchnorm},
      {batchnorm_training, simd, cpu::simd_batchnorm},
      {batchnorm_training, onednn, cpu::onednn_batchnorm},
      {batchnorm_training, cudnn, cuda::cudnn_batchnorm},
      {batchnorm_training, nvrtc, cuda::generate_batchnorm},
      {batchnorm_backward, simd, cpu::simd_batchnorm_backward},
      {batchnorm_backward, onednn, cpu::onednn_batchnorm_backward},
      {batchnorm_backward, cudnn, cuda::cudnn_batchnorm_backward},
      {batchnorm_backward, nvrtc, cuda::generate_batchnorm_backward},
      {groupnorm, simd, cpu::simd_groupnorm},
      {groupnorm, nvrtc, cuda::generate_row_norm},
      {groupnorm_backward, simd, cpu::simd_groupnorm_backward},
      {groupnorm_backward, nvrtc, cuda::generate_row_norm_backward},
      {layernorm, simd, cpu::simd_row_norm},
      {layernorm, onednn, cpu::onednn_row_norm},
      {layernorm, cudnn, cuda::cudnn_row_norm},
      {layernorm, nvrtc, cuda::generate_row_norm},
      {layernorm_backward, simd, cpu::simd_row_norm_backward},
      {layernorm_backward, onednn, cpu::onednn_layernorm_backward},
      {layernorm_backward, cudnn, cuda::cudnn_row_norm_backward},
      {layernorm_backward, nvrtc, cuda::generate_row_norm_backward},
      {rmsnorm, simd, cpu::simd_row_norm},
      {rmsnorm, onednn, cpu::onednn_row_norm},
      {rmsnorm, cudnn, cuda::cudnn_row_norm},
      {rmsnorm, nvrtc, cuda::generate_row_norm},
      // oneDNN 3.13's is wrong: it subtracts the mean of dy * scale, a term that only layernorm has.
      {rmsnorm_backward, simd, cpu::simd_row_norm_backward},
      {rmsnorm_backward, cudnn, cuda::cudnn_row_norm_backward},
      {rmsnorm_backward, nvrtc, cuda::generate_row_norm_backward},

      {softmax, simd, cpu::simd_softmax},
      {softmax, onednn, cpu::onednn_softmax},
      {softmax, nvrtc, cuda::generate_softmax},
      {softmax_backward, simd, cpu::simd_softmax_backward},
      {softmax_backward, onednn, cpu::onednn_softmax_backward},
      {softmax_backward, nvrtc, cuda::generate_softmax_backward},
      {cross_entropy, simd, cpu::simd_cross_entropy},
      {cross_entropy, nvrtc, cuda::generate_cross_entropy},
      {cross_entropy_backward, simd, cpu::simd_cross_entropy_backward},
      {cross_entropy_backward, nvrtc, cuda::generate_cross_entropy_backward},

      {attention, simd, cpu::tiled_attention, kPartial},
      {attention, simd, cpu::simd_attention},
      {attention, cudnn, cuda::cudnn_attention},
      {attention, cublas, cuda::cublas_attention},
      {attention_backward, simd, cpu::simd_attention},
      {attention_backward, cudnn, cuda::cudnn_attention_backward},
      {attention_backward, cublas, cuda::cublas_attention_backward},
      {rope, simd, cpu::simd_rope},
      {rope, nvrtc, cuda::generate_rope},
      {embedding, simd, cpu::simd_embedding},
      {embedding, nvrtc, cuda::generate_embedding},
      {embedding_backward, simd, cpu::simd_embedding_backward},
      {embedding_backward, nvrtc, cuda::generate_embedding_backward},

      {quantise, simd, cpu::simd_quantise},
      {quantise, nvrtc, cuda::generate_quantise},
      {packed_linear, simd, cpu::simd_packed_linear},
      {packed_linear, nvrtc, cuda::generate_packed_linear},
      {packed_embedding, simd, cpu::simd_packed_embedding},
      {packed_embedding, nvrtc, cuda::generate_packed_embedding},
      {eight_bit_product, onednn, cpu::onednn_eight_bit_product},
      {eight_bit_product, cublas, cuda::cublas_eight_bit_product},
      {cache_write, simd, cpu::simd_cache_write},
      {cache_write, nvrtc, cuda::generate_cache_write},
      {cached_attention, simd, cpu::simd_cached_attention},
      {cached_attention, nvrtc, cuda::generate_cached_attention},
      {sum, simd, cpu::simd_reduction},
      {sum, onednn, cpu::onednn_reduction},
      {sum, nvrtc, cuda::generate_reduction},
      {mean, simd, cpu::simd_reduction},
      {mean, onednn, cpu::onednn_reduction},
      {mean, nvrtc, cuda::generate_reduction},
      {amax, simd, cpu::simd_reduction},
      {amax, onednn, cpu::onednn_reduction},
      {amax, nvrtc, cuda::generate_reduction},

      {resample, simd, cpu::simd_resample},
      {resample, nvrtc, cuda::generate_resample},
      {broadcast, anyone, cpu::lower_broadcast},
      {broadcast, nvrtc, cuda::generate_broadcast},
      {reshape, anyone, cpu::lower_reshape},
      {reshape, nvrtc, cuda::generate_reshape},
      {permute, anyone, cpu::lower_permute},
      {permute, nvrtc, cuda::generate_permute},
      {concat, anyone, cpu::lower_concat},
      {concat, nvrtc, cuda::generate_concat},
      {slice, anyone, cpu::lower_slice},
      {slice, nvrtc, cuda::generate_slice},
      {allreduce, anyone, cpu::lower_allreduce},
      {allreduce, anyone, cuda::nccl_allreduce},
  });
}

/// One column of the table.
template <class Cell>
consteval auto candidate_column(auto cell_of) {
  std::array<Cell, candidate_rows().size()> column{};
  std::ranges::transform(candidate_rows(), column.begin(), cell_of);
  return column;
}

inline constexpr auto kCandidates = candidate_column<Candidate>([](const Candidate& row) { return row; });

}  // namespace tbench
