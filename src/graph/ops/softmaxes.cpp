// softmax and cross_entropy.
#include "base/error.hpp"
#include "graph/geometry.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {
namespace {

Tensors loss_output(const Graph& graph, const Node& node) {
  require_operand(graph, node, 1, labels_shape_of(graph, node), DType::i32);
  return {{.shape = {1}}};
}

bool is_labels(size_t input) { return input == 1; }

Tensors softmax_output(const Graph& graph, const Node& node) {
  axis_of(graph, node);  // refuses an axis that is not there
  return like_input(graph, node);
}

}  // namespace

std::vector<Op> softmaxes() {
  return {
      {.name = "softmax",
       .kind = OpKind::softmax,
       .help = "Exponentials that sum to 1 along an axis",
       .shape_keys = {shape_key()},
       .keys = {{"axis", KeyType::integer, "-1", "The axis; negative counts from the end"}},
       .outputs = softmax_output,
       .flops = per_input_element(5),
       .reference = softmax_reference,
       .gradient = [](GradientBuilder& g) { g.give_all(g.add("softmax_backward", {g.node.outputs[0], g.dy})); }},
      {.name = "softmax_backward",
       .kind = OpKind::softmax_backward,
       .is_gradient = true,
       .outputs = gradients_of(0, 1),
       .flops = per_input_element(4),
       .reference = softmax_backward_reference,
       .carries_errors_of = every_input},
      {.name = "cross_entropy",
       .kind = OpKind::cross_entropy,
       .help = "The mean loss of scores against class labels",
       .shape_keys = {shape_key()},
       .keys = {{"axis", KeyType::integer, "-1", "The axis of the classes; negative counts from the end"}},
       // A mean of many terms in f32: a half type's allowance would hide all that the labels add to it.
       .rounds_only_outputs = true,
       .takes_integers = is_labels,
       .outputs = loss_output,
       .flops = per_input_element(4),
       .reference = loss_reference,
       .gradient =
           [](GradientBuilder& g) {
             g.give_all(g.add("cross_entropy_backward", {g.node.inputs[0], g.node.inputs[1], g.dy}));
           }},
      {.name = "cross_entropy_backward",
       .kind = OpKind::cross_entropy_backward,
       .is_gradient = true,
       .takes_integers = is_labels,
       .outputs = gradients_of(0, 1),
       .flops = per_input_element(5),
       .reference = loss_backward_reference},
  };
}

}  // namespace tbench::ops
