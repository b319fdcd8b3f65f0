// batchnorm, layernorm and rmsnorm.

#include "base/error.hpp"
#include "graph/geometry.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {
namespace {

int64_t channels_of(const Graph& graph, const Node& node) {
  const Shape& shape = graph.input(node, 0).shape;
  if (shape.size() < 2) throw KeyError("shape", "batchnorm needs an input of N x C x ..., not {}", shape_text(shape));
  return shape[1];
}

Tensors channel_parameters(const Graph& graph, const Node& node) {
  const int64_t channels = channels_of(graph, node);
  Tensors own{scale_of(channels), shift_of(channels)};
  if (node.is("batchnorm")) {
    own.push_back({"mean", {channels}, DType::f32, Role::constant, {-0.2, 0.2}});
    own.push_back({"variance", {channels}, DType::f32, Role::constant, {0.5, 1.5}});
  }
  return own;
}

Tensors training_outputs(const Graph& graph, const Node& node) {
  const int64_t channels = channels_of(graph, node);
  if (graph.input(node, 0).elements() == channels) {
    throw KeyError("shape", "batch statistics need more than one value for each channel; use a larger batch or image");
  }
  return {like_input(graph, node)[0], {"mean", {channels}}, {"inverse_deviation", {channels}}};
}

void batchnorm_gradient(GradientBuilder& g) {
  g.give_all(
      g.add("batchnorm_backward", {g.node.inputs[0], g.node.inputs[1], g.node.outputs[1], g.node.outputs[2], g.dy}));
}

Op backward_norm(std::string name, bool on_images) {
  return {.name = std::move(name),
          .on_images = on_images,
          .outputs = gradients_of(0, 3),
          .flops = per_input_element(9),
          .reference = norm_backward_reference,
          // A mean's error is relative to the deviation, not to the mean, and the reference knows it.
          .carries_errors_of = [on_images](size_t input) { return on_images && (input == 2 || input == 3); }};
}

Op row_norm(std::string name, std::string help, double flops) {
  return {.name = std::move(name),
          .help = std::move(help),
          .shape_keys = {shape_key()},
          .keys = {epsilon_key()},
          .own_inputs =
              [](const Graph& graph, const Node& node) {
                const int64_t size = graph.input(node, 0).shape.back();
                return is_centred(node) ? Tensors{scale_of(size), shift_of(size)} : Tensors{scale_of(size)};
              },
          .outputs = like_input,
          .flops = per_input_element(flops),
          .reference = norm_reference,
          .gradient =
              [](GradientBuilder& g) {
                g.give_all(g.add(g.node.op->name + "_backward", {g.node.inputs[0], g.node.inputs[1], g.dy}));
              }};
}

}  // namespace

std::vector<Op> norms() {
  return {
      {.name = "batchnorm",
       .help = "Normalises each channel: by stored statistics under `forward`, else by the batch's",
       .shape_keys = {{"shape", KeyType::shape, "", "The input, N x C x ..."}},
       .keys = {epsilon_key()},
       .on_images = true,
       .own_inputs = channel_parameters,
       .outputs = like_input,
       .flops = per_input_element(2),
       .reference = stored_batchnorm_reference,
       .carries_errors_of = every_input},
      {.name = "batchnorm_training",
       .on_images = true,
       .own_inputs = channel_parameters,
       .outputs = training_outputs,
       .flops = per_input_element(6),
       .reference = norm_reference,
       .gradient = batchnorm_gradient},
      row_norm("layernorm", "Normalises the last axis, then scales and shifts", 7),
      row_norm("rmsnorm", "Divides the last axis by its root mean square, then scales", 4),
      backward_norm("batchnorm_backward", true),
      backward_norm("layernorm_backward", false),
      backward_norm("rmsnorm_backward", false),
  };
}

}  // namespace tbench::ops
