#pragma once

// What the CPU's lowerings share. `candidates.hpp` declares them.

#include "backends/candidates.hpp"
#include "backends/cpu/lowering.hpp"
#include "backends/cpu/simd/repeat.hpp"
#include "backends/epilogue.hpp"

namespace tbench::cpu {

/// An EpilogueRule, for oneDNN.
bool is_post_op(const Node& head, std::span<const EpilogueStep> so_far, const EpilogueStep& next);
/// Whether the current group's result may take the memory of an operand of its epilogue.
bool may_take_operand(const Lowering& lowering, const Buffer& operand);
/// Whether `node` fits in one SIMD kernel with the batch norm in `group`, or is a batch norm that `group` fits before.
bool joins_batchnorm(const Graph& graph, const Group& group, NodeId node);

/// Whether a pointwise convolution, and the depthwise one that alone reads its result, are better done as one kernel.
bool expands_for_depthwise(const Graph& graph, const Group& first, const Group& second);
/// Whether `first` only scales each channel of each image, as squeeze-and-excite does, and that is less work when done
/// to the weights of the pointwise convolution that alone reads it.
bool gates_pointwise(const Graph& graph, const Group& first, const Group& second);
/// Such a convolution is timed in the layout that was asked for.
bool is_lone_convolution(const Graph& graph);

/// A large tensor and a small one that lacks some of its axes, with their other axes lying in the same order.
struct Pairing {
  Desc large;
  Desc small;
  std::vector<Run> runs;
};

/// `large` is unblocked. `kept` is its shape with 1 on each axis that the small tensor lacks.
Pairing pair_up(const Desc& large, const Shape& kept, const Tensor& small);

/// The batch of matrices in a row-major tensor, as rows x columns after any transposition.
Desc matrices(const Tensor& tensor, Shape batch, int64_t rows, int64_t columns, bool transposed = false);

/// The name of this backend's own kernels, such as "simd:avx2".
std::string simd_name();

/// What oneDNN's forward primitives are for in this graph.
inline dnnl::prop_kind forward_kind(const Graph& graph) {
  return graph.pass == Pass::forward ? dnnl::prop_kind::forward_inference : dnnl::prop_kind::forward_training;
}

}  // namespace tbench::cpu
