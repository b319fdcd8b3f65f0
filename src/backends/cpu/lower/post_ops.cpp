#include "backends/cpu/lower/post_ops.hpp"

#include <algorithm>

#include "backends/cpu/lower/eltwise.hpp"
#include "backends/cpu/lower/lowerings.hpp"

namespace tbench::cpu {
namespace {

constexpr size_t kMostPostOps = 32;  // oneDNN's limit

/// The functions that oneDNN fuses with no call of scalar libm, and about as fast as a SIMD kernel of their own.
bool fuses_well(const Node& node) {
  const std::optional<Eltwise> function = eltwise_of(node);
  return function && function->algorithm != dnnl::algorithm::eltwise_pow;
}

}  // namespace

bool is_post_op(const Node& /*head*/, std::span<const EpilogueStep> so_far, const EpilogueStep& next) {
  if (so_far.size() == kMostPostOps) return false;
  if (next.operand == kNone) return fuses_well(*next.node);
  const bool commutes = next.node->applies(Function::add) || next.node->applies(Function::mul);
  return commutes && std::ranges::all_of(so_far, [](const EpilogueStep& step) { return step.operand == kNone; });
}

bool may_take_operand(const Lowering& lowering, const Buffer& operand) {
  const auto shares_it = [&](TensorId input) { return lowering.is_in_block(input, operand.block); };
  return operand.block != kNone && lowering.may_overwrite(operand) &&
         std::ranges::none_of(lowering.node().inputs, shares_it);
}

PostOps::PostOps(Lowering& lowering, const Desc& layout, const Shape& seen_as) : lowering_(lowering), layout_(layout) {
  dnnl::post_ops chain;
  for (const auto& [step, other] : epilogue_of(lowering.graph, lowering.group())) {
    const Node& node = *step;
    if (other == kNone) {
      const Eltwise function = eltwise_of(node).value();
      chain.append_eltwise(function.algorithm, function.alpha, function.beta);
      continue;
    }
    operand_ = lowering.read(other, layout_like(layout, lowering.tensor(other)));
    if (node.applies(Function::add) && operand_.layout == layout && may_take_operand(lowering, operand_)) {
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
