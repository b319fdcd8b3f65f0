// batchnorm, groupnorm, layernorm and rmsnorm.

#include "base/error.hpp"
#include "graph/geometry.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {
namespace {

Key channels_key() { return {"shape", KeyType::shape, "", "The input, N x C x ..."}; }
Key epsilon_key() {
  return {"epsilon", KeyType::number, "1e-5", "Added to the variance, or for rmsnorm the mean square"};
}

Tensors norm_output(const Graph& graph, const Node& node) {
  const int64_t size = normalised_channels(graph, node);
  for (size_t index = 1; index < node.inputs.size(); ++index) require_operand(graph, node, index, {size}, DType::f32);
  if (node.is(OpKind::groupnorm) && size % node.params.integer("groups") != 0) {
    throw KeyError("groups", "{} groups do not divide {} channels", node.params.integer("groups"), size);
  }
  return like_input(graph, node);
}

Tensors training_outputs(const Graph& graph, const Node& node) {
  const int64_t channels = normalised_channels(graph, node);
  if (graph.input(node, 0).elements() == channels) {
    throw KeyError("shape", "batch statistics need more than one value for each channel; use a larger batch or image");
  }
  return {norm_output(graph, node)[0], {"mean", {channels}}, {"inverse_deviation", {channels}}};
}

void batchnorm_gradient(GradientBuilder& g) {
  g.give_all(
      g.add("batchnorm_backward", {g.node.inputs[0], g.node.inputs[1], g.node.outputs[1], g.node.outputs[2], g.dy}));
}

Op backward_norm(std::string name, OpKind kind, Images images = Images::none) {
  return {.name = std::move(name),
          .kind = kind,
          .images = images,
          .is_gradient = true,
          .outputs = gradients_of(0, 3),
          .flops = per_input_element(9),
          .reference = norm_backward_reference,
          // A mean's error is relative to the deviation, not to the mean, and the reference knows it.
          .carries_errors_of = [kind](size_t input) {
            return kind == OpKind::batchnorm_backward && (input == 2 || input == 3);
          }};
}

/// One whose statistics are each sample's own.
Op sample_norm(std::string name, OpKind kind, std::string help, double flops) {
  return {.name = std::move(name),
          .kind = kind,
          .help = std::move(help),
          .shape_keys = {shape_key()},
          .keys = {epsilon_key()},
          .outputs = norm_output,
          .flops = per_input_element(flops),
          .reference = norm_reference,
          .gradient = [](GradientBuilder& g) {
            g.give_all(g.add(g.node.op->name + "_backward", {g.node.inputs[0], g.node.inputs[1], g.dy}));
          }};
}

Op group_norm() {
  Op op = sample_norm("groupnorm", OpKind::groupnorm,
                      "Normalises each group of channels of each image, then scales and shifts", 7);
  op.shape_keys = {channels_key()};
  op.keys.insert(op.keys.begin(),
                 {"groups", KeyType::count, "", "As many as there are channels makes an instance norm"});
  op.images = Images::always;
  return op;
}

}  // namespace

std::vector<Op> norms() {
  return {
      {.name = "batchnorm",
       .kind = OpKind::batchnorm,
       .help = "Normalises each channel: by stored statistics under `forward`, else by the batch's",
       .shape_keys = {channels_key()},
       .keys = {epsilon_key()},
       .images = Images::if_4d,
       .outputs = norm_output,
       .flops = per_input_element(2),
       .reference = stored_batchnorm_reference,
       .carries_errors_of = every_input},
      {.name = "batchnorm_training",
       .kind = OpKind::batchnorm_training,
       .images = Images::if_4d,
       .outputs = training_outputs,
       .flops = per_input_element(6),
       .reference = norm_reference,
       .gradient = batchnorm_gradient},
      group_norm(),
      sample_norm("layernorm", OpKind::layernorm, "Normalises the last axis, then scales and shifts", 7),
      sample_norm("rmsnorm", OpKind::rmsnorm, "Divides the last axis by its root mean square, then scales", 4),
      backward_norm("batchnorm_backward", OpKind::batchnorm_backward, Images::if_4d),
      backward_norm("groupnorm_backward", OpKind::groupnorm_backward, Images::always),
      backward_norm("layernorm_backward", OpKind::layernorm_backward),
      backward_norm("rmsnorm_backward", OpKind::rmsnorm_backward),
  };
}

}  // namespace tbench::ops
