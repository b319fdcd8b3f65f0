#include "backends/cpu/lower/post_ops.hpp"

#include <algorithm>

#include "backends/cpu/lower/eltwise.hpp"
#include "backends/cpu/lower/lowerings.hpp"
#include "backends/folding.hpp"

namespace tbench::cpu {
namespace {

constexpr size_t kMostPostOps = 32;  // oneDNN's limit

/// The functions that oneDNN fuses with no call of scalar libm, and about as fast as a SIMD kernel of their own.
bool fuses_well(const Node& node) {
  const std::optional<Eltwise> function = eltwise_of(node);
  return function && function->algorithm != dnnl::algorithm::eltwise_pow;
}

bool commutes(const Node& node) { return node.inputs.size() == 2 && (node.is("add") || node.is("mul")); }

}  // namespace

bool joins_as_post_op(const Graph& graph, const Group& group, NodeId id) {
  const Node& head = graph.nodes[group[0]];
  const Node& node = graph.nodes[id];
  if (!head.is("conv2d") && !head.is("linear") && !head.is("matmul")) return false;
  if (group.size() > kMostPostOps || graph.output(node).dtype != graph.output(head).dtype) return false;
  if (folds_into(graph, group, node) || fuses_well(node)) return true;
  return commutes(node) && std::ranges::none_of(group, [&](NodeId member) { return commutes(graph.nodes[member]); });
}

PostOps::PostOps(Lowering& lowering, const Desc& layout, const Shape& seen_as) : lowering_(lowering), layout_(layout) {
  dnnl::post_ops chain;
  for (size_t member = 1; member < lowering.group().size(); ++member) {
    const Node& node = lowering.node(member);
    if (const auto function = eltwise_of(node))
      chain.append_eltwise(function->algorithm, function->alpha, function->beta);
    if (!commutes(node)) continue;

    const TensorId other = node.inputs[node.inputs[0] == lowering.node(member - 1).outputs[0]];
    operand_ = lowering.read(other, layout_like(layout, lowering.tensor(other)));
    const auto shares_operand = [&](TensorId input) { return lowering.is_in_block(input, operand_.block); };
    if (node.is("add") && operand_.layout == layout && lowering.may_overwrite(operand_) &&
        std::ranges::none_of(lowering.node().inputs, shares_operand)) {
      chain.append_sum();
      operand_role_ = DNNL_ARG_DST;
    } else {
      operand_role_ = DNNL_ARG_ATTR_MULTIPLE_POST_OP(chain.len()) | DNNL_ARG_SRC_1;
      chain.append_binary(*binary_of(node), operand_.layout.reshape(seen_as));
    }
  }
  attributes_.set_post_ops(chain);
}

void PostOps::add_arguments(Arguments& arguments) const {
  const TensorId result = lowering_.result();
  if (operand_role_ != DNNL_ARG_UNDEF) arguments[operand_role_] = operand_;
  arguments[DNNL_ARG_DST] = operand_role_ == DNNL_ARG_DST ? lowering_.write_over(result, operand_, layout_)
                                                          : lowering_.write(result, layout_);
}

}  // namespace tbench::cpu
