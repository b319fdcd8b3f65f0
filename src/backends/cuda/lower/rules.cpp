// Which rule lowers each op.
#include "backends/cuda/lower/rules.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tbench::cuda {
namespace {

bool nccl_allreduce(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  std::vector<View> values;
  std::vector<View> sums;
  for (size_t index = 0; index < node.inputs.size(); ++index) {
    sums.push_back(lowering.output(node, index));
    values.push_back(lowering.arranged(lowering.input(node, index), sums.back().strides));
  }
  return lowering.add(lowering.device.communicator.plan(values, sums));
}

struct Rule {
  std::string_view op;
  std::string_view impl;
  bool (*lower)(Lowering&, const Task&);
};

/// `impl: auto` takes the first of an op's rules that does not decline.
constexpr Rule kRules[] = {
    {"elementwise", "nvrtc", generate_elementwise},
    {"reshape", "nvrtc", generate_reshape},
    {"permute", "nvrtc", generate_permute},
    {"broadcast", "nvrtc", generate_broadcast},
    {"concat", "nvrtc", generate_concat},
    {"slice", "nvrtc", generate_slice},
    {"sum", "nvrtc", generate_reduction},
    {"mean", "nvrtc", generate_reduction},
    {"amax", "nvrtc", generate_reduction},
    {"global_avgpool", "nvrtc", generate_reduction},
    {"softmax", "nvrtc", generate_softmax},
    {"softmax_backward", "nvrtc", generate_softmax_backward},
    {"cross_entropy", "nvrtc", generate_cross_entropy},
    {"cross_entropy_backward", "nvrtc", generate_cross_entropy_backward},
    {"matmul", "cublas", cublas_product},
    {"linear", "cublas", cublas_product},
    {"linear_backward_data", "cublas", cublas_linear_backward_data},
    {"linear_backward_weights", "cublas", cublas_linear_backward_weights},
    {"conv2d", "cudnn", cudnn_convolution},
    {"conv2d_backward_data", "cudnn", cudnn_convolution_backward_data},
    {"conv2d_backward_weights", "cudnn", cudnn_convolution_backward_weights},
    {"maxpool2d", "cudnn", cudnn_pool},
    {"maxpool2d", "nvrtc", generate_pool},
    {"maxpool2d_backward", "nvrtc", generate_pool},
    {"avgpool2d", "cudnn", cudnn_pool},
    {"avgpool2d", "nvrtc", generate_pool},
    {"avgpool2d_backward", "cudnn", cudnn_pool},
    {"avgpool2d_backward", "nvrtc", generate_pool},
    {"batchnorm", "nvrtc", generate_stored_batchnorm},
    {"batchnorm_training", "cudnn", cudnn_batchnorm},
    {"batchnorm_training", "nvrtc", generate_batchnorm},
    {"batchnorm_backward", "cudnn", cudnn_batchnorm_backward},
    {"batchnorm_backward", "nvrtc", generate_batchnorm_backward},
    {"layernorm", "cudnn", cudnn_row_norm},
    {"layernorm", "nvrtc", generate_row_norm},
    {"layernorm_backward", "cudnn", cudnn_row_norm_backward},
    {"layernorm_backward", "nvrtc", generate_row_norm_backward},
    {"rmsnorm", "cudnn", cudnn_row_norm},
    {"rmsnorm", "nvrtc", generate_row_norm},
    {"rmsnorm_backward", "cudnn", cudnn_row_norm_backward},
    {"rmsnorm_backward", "nvrtc", generate_row_norm_backward},
    {"attention", "cudnn", cudnn_attention},
    {"attention", "cublas", cublas_attention},
    {"attention_backward", "cudnn", cudnn_attention_backward},
    {"attention_backward", "cublas", cublas_attention_backward},
    {"allreduce", "nccl", nccl_allreduce},
};

std::string_view rule_name(const Node& node) {
  return node.is_elementwise() ? "elementwise" : std::string_view(node.op->name);
}

/// Those of `impl`, or all of the op's where `impl` has none.
std::vector<Rule> rules_for(const Node& node, std::string_view impl) {
  std::vector<Rule> all;
  for (const Rule& rule : kRules) {
    if (rule.op != rule_name(node)) continue;
    if (rule.impl == impl) return {rule};
    all.push_back(rule);
  }
  return all;
}

/// Returns the `impl` that took the group.
std::string_view lower_group(Lowering& lowering, const Group& group) {
  const Graph& graph = lowering.graph;
  const auto main = std::ranges::find_if(group, [&](NodeId id) { return !graph.nodes[id].is_elementwise(); });
  const Task task{group, border_of(graph, lowering.readers, group), main != group.end() ? *main : group[0]};
  const Node& node = lowering.main(task);
  const std::vector<Rule> rules = rules_for(node, lowering.options.impl);
  if (rules.empty()) throw Unsupported("the CUDA backend has no kernel for {}", node.op->name);
  for (const Rule& rule : rules) {
    if (!lowering.try_stage(task, rule.lower)) continue;
    lowering.schedule.stages.back().step.by_library = rule.impl != "nvrtc";
    return rule.impl;
  }
  const std::string& refusal = lowering.device.cudnn.last_refusal();
  throw Unsupported("{} has no kernel for {} ({}) with these sizes, in {} and this layout{}{}", rules.back().impl,
                    node.name, node.op->name, name_of(graph.dtype),
                    rules.back().impl == "cudnn" && !refusal.empty() ? " (" + refusal + ")" : "",
                    lowering.options.impl == "auto" ? "" : "; try `impl: auto`");
}

}  // namespace

void lower_groups(Lowering& lowering) {
  const std::string& impl = lowering.options.impl;
  if (impl != "auto" && std::ranges::count(kRules, impl, &Rule::impl) == 0) {
    throw Unsupported("'impl: {}' is not for a GPU; use auto, cudnn, cublas, nvrtc or path/lib.so:symbol", impl);
  }
  bool impl_is_timed = impl == "auto";
  for (const Group& group : choose_groups(lowering.graph, lowering.options)) {
    impl_is_timed |= lower_group(lowering, group) == impl && lowering.graph.nodes[group[0]].timed;
  }
  if (!impl_is_timed) throw Unsupported("{} has no kernel for any op of this case; use `impl: auto`", impl);
}

}  // namespace tbench::cuda
