// The ops that only move elements.
#include <algorithm>

#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

/// Lets the output be a view of the input, if `suits` holds for all its readers.
bool rename(Lowering& lowering, const Node& node, const View& view, bool (*suits)(const Node& reader)) {
  const Graph& graph = lowering.graph;
  const TensorId output = node.outputs[0];
  const auto is_suited = [&](NodeId reader) { return suits(graph.nodes[reader]); };
  const bool may_be_updated = graph.input(node, 0).role == Role::weight;
  if (!lowering.options.fuse || graph.is_output(output) || may_be_updated) return false;
  if (!std::ranges::all_of(lowering.readers[output], is_suited)) return false;
  lowering.views[output] = view;
  return true;
}

}  // namespace

bool generate_reshape(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const View x = lowering.input(node, 0);
  const View y = lowering.output(node);
  const std::optional<View> x_as_y = reshaped(x, y.shape);
  if (x_as_y && has_strides(*x_as_y, y.strides) && rename(lowering, node, *x_as_y, [](const Node&) { return true; })) {
    return true;
  }
  if (x_as_y) {
    lowering.copy(*x_as_y, y);
  } else {
    lowering.copy(x, lowering.row_major_output(y, x.shape));
  }
  return true;
}

bool generate_permute(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const View x = permuted(lowering.input(node, 0), permutation_of(lowering.graph, node));
  const auto takes_strides = [](const Node& reader) {
    return reader.is(OpKind::attention, OpKind::attention_backward, OpKind::reshape, OpKind::concat);
  };
  if (x.strides.back() != 1 || !rename(lowering, node, x, takes_strides)) lowering.copy(x, lowering.output(node));
  return true;
}

bool generate_broadcast(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Shape& shape = lowering.graph.output(node).shape;
  // Only axes of size 1 are added, which any strides allow.
  const View x = expanded(reshaped(lowering.input(node, 0), node.params.integers("from")).value(), shape);
  const double scale = node.params.number("scale");
  if (scale == 1 && rename(lowering, node, x, [](const Node& reader) { return reader.is_elementwise(); })) return true;
  if (is_integer(x.dtype)) {
    lowering.copy(x, lowering.output(node), "broadcast");
  } else {
    lowering.compute({"broadcast",
                      shape,
                      shape,
                      {{"x", x}},
                      {{.elements = {{"y", "x * " + literal(scale), lowering.output(node)}}}}});
  }
  return true;
}

bool generate_concat(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const int64_t axis = axis_of(lowering.graph, node);
  int64_t start = 0;
  for (const TensorId input : node.inputs) {
    const View x = lowering.view(input);
    lowering.copy(x, sliced(lowering.output(node), axis, start, x.shape[axis]));
    start += x.shape[axis];
  }
  return true;
}

bool generate_slice(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const SliceBounds slice = slice_of(lowering.graph, node);
  View x = sliced(lowering.input(node, 0), slice.axis, slice.start, slice.length);
  x.strides[slice.axis] *= slice.step;
  lowering.copy(x, lowering.output(node));
  return true;
}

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

}  // namespace tbench::cuda
