#pragma once

// What the rules that lower each op share. `candidates.hpp` declares them.

#include <map>
#include <string>

#include "backends/candidates.hpp"
#include "backends/cuda/lower/lowering.hpp"
#include "backends/epilogue.hpp"

namespace tbench::cuda {

/// Makes a stage of each group of nodes, by its op's rules. Throws Unsupported where they all decline.
void lower_groups(Lowering& lowering);
/// Makes one stage of the whole graph instead.
void lower_user_kernel(Lowering& lowering);

/// The groups whose shapes these rules know, in an order in which they can run.
std::vector<Group> choose_groups(const Graph& graph, const CompileOptions& options);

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
Epilogue library_epilogue(const Graph& graph, const Task& task);
/// The EpilogueRule that gives groups of that form.
bool library_can_fuse(const Node& head, std::span<const EpilogueStep> so_far, const EpilogueStep& next);
/// y = activation(x + addends) in a kernel of its own, for a library that could not fuse it.
void finish_apart(Lowering& lowering, const View& x, const std::vector<View>& addends,
                  std::optional<Function> activation, const View& y);

/// `stored` as batch x rows x columns.
View matrices(Lowering& lowering, const View& stored, int64_t batch, int64_t rows, int64_t columns, bool transposed);
/// In cuBLASLt, with the epilogue apart if need be. False where it has no algorithm.
bool multiply_with_epilogue(Lowering& lowering, const Gemm& gemm);

/// Sums `dy` over all but `axis`, if the node has a second output for that.
void add_bias_gradient(Lowering& lowering, const Node& node, const View& dy, int64_t axis);

}  // namespace tbench::cuda
