// sum, mean, amax and global_avgpool, and broadcast, which is their gradient.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "graph/geometry.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {
namespace {

Tensors reduced_output(const Graph& graph, const Node& node) {
  const Shape kept = reduced_shape_of(graph, node);
  if (node.op->images != Images::none) return output_of(graph, node, kept);
  Shape shape;
  if (node.params.has("axes")) {
    const Shape axes = node.params.integers("axes");
    for (int64_t axis = 0; axis < std::ssize(kept); ++axis) {
      const auto names_it = [&](int64_t named) { return named == axis || named == axis - std::ssize(kept); };
      if (std::ranges::none_of(axes, names_it)) shape.push_back(kept[axis]);
    }
  }
  return output_of(graph, node, shape.empty() ? Shape{1} : shape);
}

/// Repeats `reduced`, which has the shape of the node's output, to the shape of its input.
TensorId spread(GradientBuilder& g, TensorId reduced, double scale) {
  const Json keys{
      {"from", reduced_shape_of(g.graph, g.node)}, {"to", g.graph.input(g.node, 0).shape}, {"scale", scale}};
  return g.add("broadcast", {reduced}, Params(keys));
}

void sum_gradient(GradientBuilder& g) { g.give(0, spread(g, g.dy, sum_factor_of(g.graph, g.node))); }

/// Equal maxima share the gradient, as in PyTorch.
void max_gradient(GradientBuilder& g) {
  const TensorId is_largest = g.add(program_of(Function::eq), {g.node.inputs[0], spread(g, g.node.outputs[0], 1)});
  const TensorId share = g.add(program_of(Function::div), {g.dy, g.add("sum", {is_largest}, g.node.params)});
  g.give(0, g.add(program_of(Function::mul), {is_largest, spread(g, share, 1)}));
}

void broadcast_gradient(GradientBuilder& g) {
  const Shape shape = g.graph.input(g.node, 0).shape;
  const Shape from = g.node.params.integers("from");
  Shape axes;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) axes.push_back(axis);
  }
  const TensorId sum = g.add("sum", {g.dy}, Params(Json{{"axes", axes}}));
  g.give(0, g.add("reshape", {sum}, Params(Json{{"to", shape}})));
}

Op reduction(std::string name, OpKind kind, std::string help, Evaluator (*reference)(const ReferenceCall&),
             void (*gradient)(GradientBuilder&)) {
  return {.name = std::move(name),
          .kind = kind,
          .help = std::move(help),
          .shape_keys = {shape_key()},
          .keys = {{.name = "axes",
                    .type = KeyType::axes,
                    .help = "The axes to reduce; all by default",
                    .may_be_absent = true}},
          .outputs = reduced_output,
          .flops = per_input_element(1),
          .reference = reference,
          .gradient = gradient};
}

}  // namespace

std::vector<Op> reductions() {
  return {
      {.name = "global_avgpool",
       .kind = OpKind::mean,
       .help = "The mean of each channel of each image, as N x C x 1 x 1",
       .shape_keys = {image_key()},
       .images = Images::always,
       .outputs = reduced_output,
       .flops = per_input_element(1),
       .reference = sum_reference,
       .gradient = sum_gradient},
      reduction("sum", OpKind::sum, "The sum over some axes", sum_reference, sum_gradient),
      reduction("mean", OpKind::mean, "The mean over some axes", sum_reference, sum_gradient),
      reduction("amax", OpKind::amax, "The largest value over some axes", amax_reference, max_gradient),
      {.name = "broadcast",
       .kind = OpKind::broadcast,
       .images = Images::if_one_is,
       .takes_integers = every_input,
       .outputs = [](const Graph& graph,
                     const Node& node) { return output_of(graph, node, node.params.integers("to")); },
       .flops = per_input_element(0),
       .reference = broadcast_reference,
       .carries_errors_of = every_input,
       .gradient = broadcast_gradient},
  };
}

}  // namespace tbench::ops
