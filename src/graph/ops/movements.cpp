// reshape, permute, concat and slice.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "graph/geometry.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/ops.hpp"
#include "graph/resampling.hpp"

namespace tbench::ops {
namespace {

Tensors reshape_output(const Graph& graph, const Node& node) {
  const Tensor& x = graph.input(node, 0);
  const Shape written = node.params.integers("to");
  Shape to = written;
  if (const auto free = std::ranges::find(to, -1); free != to.end()) {
    *free = 1;
    *free = std::max<int64_t>(x.elements() / element_count(to), 1);
  }
  if (std::ranges::min(to) < 1 || element_count(to) != x.elements()) {
    throw KeyError("to", "the {} elements of {} do not fill {}", x.elements(), shape_text(x.shape),
                   shape_text(written));
  }
  return output_of(graph, node, to);
}

Shape permuted(const Shape& sizes, const Shape& axes) {
  Shape result;
  for (const int64_t axis : axes) result.push_back(sizes[axis]);
  return result;
}

Evaluator permute_reference(const ReferenceCall& call) {
  const Shape strides = permuted(row_major_strides(call.input_shape(0)), permutation_of(call.graph, call.node));
  return strided_reference(call, strides);
}

void permute_gradient(GradientBuilder& g) {
  const Shape axes = permutation_of(g.graph, g.node);
  Shape inverse(axes.size());
  for (size_t axis = 0; axis < axes.size(); ++axis) inverse[axes[axis]] = axis;
  g.give(0, g.add("permute", {g.dy}, Params(Json{{"axes", inverse}})));
}

Tensors concat_inputs(const Params& params) {
  const int64_t count = params.integer("inputs");
  if (count < 2 || count > 1024) throw KeyError("inputs", "concat joins from 2 to 1024 inputs, not {}", count);
  Tensors inputs;
  for (int64_t index = 0; index < count; ++index)
    inputs.push_back({fmt::format("x{}", index), params.integers("shape")});
  return inputs;
}

Tensors concat_output(const Graph& graph, const Node& node) {
  const int64_t axis = axis_of(graph, node);
  const Tensor& first = graph.input(node, 0);
  Shape joined = first.shape;
  for (size_t index = 1; index < node.inputs.size(); ++index) {
    const Tensor& next = graph.input(node, index);
    Shape expected = first.shape;
    if (next.shape.size() == expected.size()) expected[axis] = next.shape[axis];
    if (next.shape != expected || next.dtype != first.dtype) {
      throw KeyError("in", "cannot join {} {} and {} {} along axis {}", shape_text(first.shape), name_of(first.dtype),
                     shape_text(next.shape), name_of(next.dtype), axis);
    }
    joined[axis] += next.shape[axis];
    element_count(joined);  // refuses a size that overflows
  }
  return output_of(graph, node, joined);
}

void concat_gradient(GradientBuilder& g) {
  const int64_t axis = axis_of(g.graph, g.node);
  int64_t start = 0;
  for (size_t input = 0; input < g.node.inputs.size(); ++input) {
    const int64_t length = g.graph.input(g.node, input).shape[axis];
    if (g.wants(input))
      g.give(input, g.add("slice", {g.dy}, Params(Json{{"axis", axis}, {"start", start}, {"end", start + length}})));
    start += length;
  }
}

Tensors slice_output(const Graph& graph, const Node& node) {
  Shape shape = graph.input(node, 0).shape;
  const SliceBounds slice = slice_of(graph, node);
  const bool has_gradient = graph.pass != Pass::forward && node.forward == kNone;
  if (slice.step > 1 || has_gradient) require_mappable(shape[slice.axis], "axis");
  shape[slice.axis] = slice.length;
  return output_of(graph, node, shape);
}

Evaluator slice_reference(const ReferenceCall& call) {
  const SliceBounds slice = slice_of(call.graph, call.node);
  Shape strides = row_major_strides(call.input_shape(0));
  const int64_t first = slice.start * strides[slice.axis];
  strides[slice.axis] *= slice.step;
  return strided_reference(call, strides, first);
}

}  // namespace

std::vector<Op> movements() {
  return {
      {.name = "reshape",
       .kind = OpKind::reshape,
       .help = "The same elements in another shape; inside a graph it may cost nothing",
       .shape_keys = {shape_key()},
       .keys = {{"to", KeyType::sizes, "", "The new sizes, one of which may be -1"}},
       .takes_integers = every_input,
       .outputs = reshape_output,
       .flops = per_input_element(0),
       .reference = [](const ReferenceCall& call) -> Evaluator {
         return [x = call.inputs[0]](int, const Stretch& stretch) { x->read(stretch); };
       },
       .carries_errors_of = every_input,
       .gradient =
           [](GradientBuilder& g) {
             g.give(0, g.add("reshape", {g.dy}, Params(Json{{"to", g.graph.input(g.node, 0).shape}})));
           }},
      {.name = "permute",
       .kind = OpKind::permute,
       .help = "A copy with the axes in another order",
       .shape_keys = {shape_key()},
       .keys = {{"axes", KeyType::axes, "", "For each axis of the output, the input's"}},
       .takes_integers = every_input,
       .outputs =
           [](const Graph& graph, const Node& node) {
             return output_of(graph, node, permuted(graph.input(node, 0).shape, permutation_of(graph, node)));
           },
       .flops = per_input_element(0),
       .reference = permute_reference,
       .carries_errors_of = every_input,
       .gradient = permute_gradient},
      {.name = "concat",
       .kind = OpKind::concat,
       .help = "Joins its inputs along an axis",
       .shape_keys = {{"shape", KeyType::shape, "", "Each input's sizes"},
                      {"inputs", KeyType::count, "2", "How many inputs"}},
       .keys = {{"axis", KeyType::integer, "0", "The axis; negative counts from the end"}},
       .activations = 2,
       .optional_activations = INT16_MAX,
       .images = Images::if_one_is,
       .takes_integers = every_input,
       .case_inputs = concat_inputs,
       .outputs = concat_output,
       .flops = per_input_element(0),
       .reference = concat_reference,
       .carries_errors_of = every_input,
       .gradient = concat_gradient},
      {.name = "slice",
       .kind = OpKind::slice,
       .help = "A copy of some positions along an axis, as x[start:end:step] in Python",
       .shape_keys = {shape_key()},
       .keys = {{"axis", KeyType::integer, "0", "The axis; negative counts from the end"},
                {"start", KeyType::integer, "0", "The first position; negative counts from the end"},
                optional_key("end", KeyType::integer, "The position to stop before; the axis's end by default"),
                {"step", KeyType::count, "1", "Take every so many"}},
       .images = Images::if_one_is,
       .takes_integers = every_input,
       .outputs = slice_output,
       .flops = per_input_element(0),
       .reference = slice_reference,
       .carries_errors_of = every_input,
       .gradient = [](GradientBuilder& g) { g.give_all(g.add("slice_backward", {g.dy})); }},
  };
}

}  // namespace tbench::ops
