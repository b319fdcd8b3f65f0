#include "backends/cpu/lower/eltwise.hpp"

#include <algorithm>

#include "backends/cpu/lower/lowerings.hpp"
#include "base/error.hpp"
#include "graph/op.hpp"

namespace tbench::cpu {
namespace {

using Algorithm = dnnl::algorithm;

bool is_constant(const Argument& argument) { return argument.kind == Argument::Kind::constant; }

/// The gradient algorithm that works from the forward result, for the functions whose rule reads only that.
std::optional<Algorithm> from_result(Algorithm forward) {
  switch (forward) {
    case Algorithm::eltwise_relu:
      return Algorithm::eltwise_relu_use_dst_for_bwd;
    case Algorithm::eltwise_logistic:
      return Algorithm::eltwise_logistic_use_dst_for_bwd;
    case Algorithm::eltwise_tanh:
      return Algorithm::eltwise_tanh_use_dst_for_bwd;
    case Algorithm::eltwise_exp:
      return Algorithm::eltwise_exp_use_dst_for_bwd;
    case Algorithm::eltwise_sqrt:
      return Algorithm::eltwise_sqrt_use_dst_for_bwd;
    default:
      return std::nullopt;
  }
}

/// Returns false where oneDNN has no gradient that reads the tensors that this node does.
bool lower_gradient(Lowering& lowering, const Desc& layout) {
  const Node& node = lowering.node();
  const Node& forward = lowering.graph.nodes[node.forward];
  const std::optional<Eltwise> function = eltwise_of(forward);
  // At a bound, oneDNN's gradient of clamp is 0, and PyTorch's is not.
  if (!function || node.inputs.size() != 2 || forward.applies(Function::clamp)) return false;
  const std::optional<Algorithm> result_form = from_result(function->algorithm);
  const TensorId primal = result_form ? forward.outputs[0] : forward.inputs[0];
  if (std::ranges::count(node.inputs, primal) == 0) return false;

  const TensorId dy = node.inputs[node.inputs[0] == primal];
  const Algorithm algorithm = result_form.value_or(function->algorithm);
  const dnnl::eltwise_forward::primitive_desc hint(engine(), dnnl::prop_kind::forward_training, algorithm, layout,
                                                   layout, function->alpha, function->beta);
  lowering.emit(dnnl::eltwise_backward::primitive_desc(engine(), algorithm, layout, layout, layout, function->alpha,
                                                       function->beta, hint, arena_attributes()),
                {{result_form ? DNNL_ARG_DST : DNNL_ARG_SRC, lowering.read(primal, layout)},
                 {DNNL_ARG_DIFF_DST, lowering.read(dy, layout)},
                 {DNNL_ARG_DIFF_SRC, lowering.write(node.outputs[0], layout)}});
  return true;
}

}  // namespace

std::optional<Eltwise> eltwise_of(const Node& node) {
  if (node.program.instructions.size() != 1) return std::nullopt;
  const auto& [function, a, b, c] = node.program.instructions[0];
  if ((!is_constant(a) && !is_constant(b)) || !is_constant(c)) return std::nullopt;
  const bool leads = is_constant(a);
  const auto constant = static_cast<float>(leads ? a.constant : b.constant);
  switch (function) {
    case Function::copy:
      return Eltwise{Algorithm::eltwise_linear, 1};
    case Function::neg:
      return Eltwise{Algorithm::eltwise_linear, -1};
    case Function::abs:
      return Eltwise{Algorithm::eltwise_abs};
    case Function::relu:
      return Eltwise{Algorithm::eltwise_relu};
    case Function::sigmoid:
      return Eltwise{Algorithm::eltwise_logistic};
    case Function::hardswish:
      return Eltwise{Algorithm::eltwise_hardswish, 1.0F / 6, 0.5F};
    case Function::gelu:
      return Eltwise{Algorithm::eltwise_gelu_erf};
    case Function::silu:
      return Eltwise{Algorithm::eltwise_swish, 1};
    case Function::reciprocal:
      return Eltwise{Algorithm::eltwise_pow, 1, -1};
    case Function::log:
      return Eltwise{Algorithm::eltwise_log};
    case Function::exp:
      return Eltwise{Algorithm::eltwise_exp};
    case Function::tanh:
      return Eltwise{Algorithm::eltwise_tanh};
    case Function::sqrt:
      return Eltwise{Algorithm::eltwise_sqrt};
    case Function::rsqrt:
      return Eltwise{Algorithm::eltwise_pow, 1, -0.5F};
    case Function::add:
      return Eltwise{Algorithm::eltwise_linear, 1, constant};
    case Function::sub:
      return Eltwise{Algorithm::eltwise_linear, leads ? -1.0F : 1.0F, leads ? constant : -constant};
    case Function::mul:
      return Eltwise{Algorithm::eltwise_linear, constant};
    case Function::div:
      return leads ? Eltwise{Algorithm::eltwise_pow, constant, -1} : Eltwise{Algorithm::eltwise_linear, 1 / constant};
    case Function::relu6:
      return Eltwise{Algorithm::eltwise_clip_v2, 0, 6};
    case Function::hardsigmoid:
      return Eltwise{Algorithm::eltwise_hardsigmoid, 1.0F / 6, 0.5F};
    case Function::softplus:
      return Eltwise{Algorithm::eltwise_soft_relu, 1};
    case Function::mish:
      return Eltwise{Algorithm::eltwise_mish};
    case Function::gelu_tanh:
      return Eltwise{Algorithm::eltwise_gelu_tanh};
    case Function::leaky_relu:
      return leads ? std::nullopt : std::optional(Eltwise{Algorithm::eltwise_relu, constant});
    case Function::elu:
      return leads ? std::nullopt : std::optional(Eltwise{Algorithm::eltwise_elu, constant});
    case Function::clamp:
      if (leads || constant > c.constant) return std::nullopt;
      return Eltwise{Algorithm::eltwise_clip_v2, constant, static_cast<float>(c.constant)};
    case Function::pow:
      return leads ? std::nullopt : std::optional(Eltwise{Algorithm::eltwise_pow, 1, constant});
    default:
      return std::nullopt;
  }
}

std::optional<dnnl::algorithm> binary_of(const Node& node) {
  if (node.program.instructions.size() != 1) return std::nullopt;
  const auto& [function, a, b, c] = node.program.instructions[0];
  if (is_constant(a) || is_constant(b)) return std::nullopt;
  switch (function) {
    case Function::add:
      return Algorithm::binary_add;
    case Function::sub:
      return Algorithm::binary_sub;
    case Function::mul:
      return Algorithm::binary_mul;
    case Function::div:
      return Algorithm::binary_div;
    case Function::minimum:
      return Algorithm::binary_min;
    case Function::maximum:
      return Algorithm::binary_max;
    case Function::eq:
      return Algorithm::binary_eq;
    default:
      return std::nullopt;
  }
}

void onednn_elementwise(Lowering& lowering) {
  const Node& node = lowering.node();
  const auto holds_floats = [&](TensorId id) { return is_float(lowering.tensor(id).dtype); };
  if (!std::ranges::all_of(node.inputs, holds_floats) || !holds_floats(node.outputs[0]))
    throw Unsupported("oneDNN has no kernel for {}, which has integers or booleans; use `impl: auto`", node.name);
  const Desc layout = lowering.layout_of(node.inputs[0]);
  const Desc result = layout_like(layout, lowering.tensor(node.outputs[0]));
  if (const auto function = eltwise_of(node); function && result == layout) {
    return lowering.emit(
        dnnl::eltwise_forward::primitive_desc(engine(), dnnl::prop_kind::forward_inference, function->algorithm, layout,
                                              result, function->alpha, function->beta, arena_attributes()),
        {{DNNL_ARG_SRC, lowering.read(node.inputs[0], layout)},
         {DNNL_ARG_DST, lowering.write(node.outputs[0], result)}});
  }
  if (const auto algorithm = binary_of(node)) {
    const Desc second = layout_like(layout, lowering.tensor(node.inputs.back()));
    return lowering.emit(dnnl::binary::primitive_desc(engine(), *algorithm, layout, second, result, arena_attributes()),
                         {{DNNL_ARG_SRC_0, lowering.read(node.inputs[0], layout)},
                          {DNNL_ARG_SRC_1, lowering.read(node.inputs.back(), second)},
                          {DNNL_ARG_DST, lowering.write(node.outputs[0], result)}});
  }
  if (node.forward == kNone || !lower_gradient(lowering, layout)) {
    throw Unsupported("oneDNN has no kernel for {}; use `impl: auto`", node.name);
  }
}

}  // namespace tbench::cpu
