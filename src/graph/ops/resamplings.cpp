// pad and interpolate, and the gradient of slice.
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/ops.hpp"
#include "graph/resampling.hpp"

namespace tbench::ops {
namespace {

Tensors resampled_output(const Graph& graph, const Node& node) {
  return output_of(graph, node, resampled_shape_of(graph, node));
}

void resampling_gradient(GradientBuilder& g) { g.give_all(g.add(g.node.op->name + "_backward", {g.dy})); }

/// A multiply-add for each tap of each element of the forward result.
double interpolation_flops(const Graph& graph, const Node& node) {
  const std::string mode = node.params.text("mode");
  if (mode == "nearest") return 0;
  const Tensor& y = graph.output(node.op->is_gradient ? graph.nodes[node.forward] : node);
  return 2 * std::pow(mode == "cubic" ? 4 : 2, y.shape.size() - 2) * y.elements();
}

Op resampling_backward(std::string name, Images images, std::function<double(const Graph&, const Node&)> flops) {
  return {.name = std::move(name),
          .kind = OpKind::resample,
          .images = images,
          .is_gradient = true,
          .outputs = gradients_of(0, 1),
          .flops = std::move(flops),
          .reference = resampling_reference,
          .carries_errors_of = every_input};
}

}  // namespace

std::vector<Op> resamplings() {
  return {
      {.name = "pad",
       .kind = OpKind::resample,
       .help = "Adds elements around its last axes; a negative size cuts",
       .shape_keys = {shape_key()},
       .keys = {optional_key("before", KeyType::axes, "How many at the start of each of the last axes, as in [1, 1]"),
                optional_key("after", KeyType::axes, "How many at the end of each"),
                {.name = "mode",
                 .type = KeyType::choice,
                 .default_value = "constant",
                 .help = "What they hold",
                 .choices = {"constant", "reflect", "replicate"}},
                {"value", KeyType::real, "0", "The constant"}},
       .images = Images::if_one_is,
       .takes_integers = every_input,
       .outputs = resampled_output,
       .flops = per_input_element(0),
       .reference = resampling_reference,
       .carries_errors_of = every_input,
       .gradient = resampling_gradient},
      {.name = "interpolate",
       .kind = OpKind::resample,
       .help = "Resizes the one to three axes after the channels",
       .shape_keys = {{"shape", KeyType::shape, "", "The input, N x C x ..."}},
       .keys = {optional_key("size", KeyType::shape, "The new sizes"),
                optional_key("scale", KeyType::number, "Or a factor for the old ones"),
                {.name = "mode",
                 .type = KeyType::choice,
                 .default_value = "nearest",
                 .help = "How values are found",
                 .choices = {"nearest", "linear", "cubic"}},
                {"align_corners", KeyType::flag, "false",
                 "Line up the centres of the outermost elements, not their edges"}},
       .images = Images::always,
       .outputs = resampled_output,
       .flops = interpolation_flops,
       .reference = resampling_reference,
       .carries_errors_of = every_input,
       .gradient = resampling_gradient},
      resampling_backward("pad_backward", Images::if_one_is, per_input_element(0)),
      resampling_backward("slice_backward", Images::if_one_is, per_input_element(0)),
      resampling_backward("interpolate_backward", Images::always, interpolation_flops),
  };
}

}  // namespace tbench::ops
