#pragma once

// The ways to lower each op. A rule adds the calls for a group and returns true, or declines.

#include <map>
#include <string>

#include "backends/cuda/lower/lowering.hpp"

namespace tbench::cuda {

/// Makes a stage of each group of nodes, by its op's rules. Throws Unsupported where they all decline.
void lower_groups(Lowering& lowering);
/// Makes one stage of the whole graph instead.
void lower_user_kernel(Lowering& lowering);

bool generate_elementwise(Lowering& lowering, const Task& task);
bool generate_reshape(Lowering& lowering, const Task& task);
bool generate_permute(Lowering& lowering, const Task& task);
bool generate_broadcast(Lowering& lowering, const Task& task);
bool generate_concat(Lowering& lowering, const Task& task);
bool generate_slice(Lowering& lowering, const Task& task);

bool generate_reduction(Lowering& lowering, const Task& task);
bool generate_softmax(Lowering& lowering, const Task& task);
bool generate_softmax_backward(Lowering& lowering, const Task& task);
bool generate_cross_entropy(Lowering& lowering, const Task& task);
bool generate_cross_entropy_backward(Lowering& lowering, const Task& task);

bool cublas_product(Lowering& lowering, const Task& task);
bool cublas_linear_backward_data(Lowering& lowering, const Task& task);
bool cublas_linear_backward_weights(Lowering& lowering, const Task& task);

bool cudnn_convolution(Lowering& lowering, const Task& task);
bool cudnn_convolution_backward_data(Lowering& lowering, const Task& task);
bool cudnn_convolution_backward_weights(Lowering& lowering, const Task& task);

bool cudnn_pool(Lowering& lowering, const Task& task);
bool generate_pool(Lowering& lowering, const Task& task);

bool cudnn_batchnorm(Lowering& lowering, const Task& task);
bool cudnn_batchnorm_backward(Lowering& lowering, const Task& task);
bool cudnn_row_norm(Lowering& lowering, const Task& task);
bool cudnn_row_norm_backward(Lowering& lowering, const Task& task);
bool generate_stored_batchnorm(Lowering& lowering, const Task& task);
bool generate_batchnorm(Lowering& lowering, const Task& task);
bool generate_batchnorm_backward(Lowering& lowering, const Task& task);
bool generate_row_norm(Lowering& lowering, const Task& task);
bool generate_row_norm_backward(Lowering& lowering, const Task& task);

bool cudnn_attention(Lowering& lowering, const Task& task);
bool cudnn_attention_backward(Lowering& lowering, const Task& task);
bool cublas_attention(Lowering& lowering, const Task& task);
bool cublas_attention_backward(Lowering& lowering, const Task& task);

/// The groups whose shapes these rules know, in an order in which they can run.
std::vector<Group> choose_groups(const Graph& graph, const CompileOptions& options);

// What rules share.

/// For each tensor, the expression that gives it inside a kernel.
using Names = std::map<TensorId, std::string>;

/// Appends some of a task's elementwise nodes to the last sweep of `computation`. They read from memory what `names`
/// lacks, and store what leaves the task. Returns `names` with their outputs added.
Names add_elementwise(Lowering& lowering, const Task& task, const Group& nodes, Computation& computation, Names names);

/// What follows a convolution or product in its group: perhaps an addition, and then perhaps an activation.
struct Epilogue {
  TensorId output = kNone;
  TensorId addend = kNone;
  std::optional<Function> activation;
};
Epilogue epilogue_of(const Graph& graph, const Task& task);
/// y = activation(x + addends) in a kernel of its own, for a library that could not fuse it.
void finish_apart(Lowering& lowering, const View& x, const std::vector<View>& addends,
                  std::optional<Function> activation, const View& y);

/// The mode of an activation that cuDNN can fuse into a convolution.
std::optional<cudnnPointwiseMode_t> cudnn_activation(Function function);

/// Sums `dy` over all but `axis`, if the node has a second output for that.
void add_bias_gradient(Lowering& lowering, const Node& node, const View& dy, int64_t axis);

}  // namespace tbench::cuda
