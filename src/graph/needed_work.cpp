#include "graph/needed_work.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "graph/op.hpp"
#include "graph/window.hpp"

namespace tbench {
namespace {

/// The shares of a window op that count.
struct Coverage {
  double taps = 1;    ///< of all outputs' taps, those inside the image
  double kernel = 1;  ///< of the kernel's taps, those that are inside for some output
  double image = 1;   ///< of the image, at most this is read
};

Coverage coverage_of(const Window& window) {
  Coverage coverage;
  for (size_t axis = 0; axis < window.axes(); ++axis) {
    const double size = window.input[2 + axis];
    const double outputs = window.output[2 + axis];
    double inside = 0;
    double used = 0;
    for (int64_t tap = 0; tap < window.kernel[axis]; ++tap) {
      const double offset = tap * window.dilation[axis] - window.pad_before[axis];
      const double first = std::max(0.0, std::ceil(-offset / window.stride[axis]));
      const double last = std::min(outputs - 1, std::floor((size - 1 - offset) / window.stride[axis]));
      inside += std::max(0.0, last - first + 1);
      used += last >= first;
    }
    coverage.taps *= inside / (outputs * window.kernel[axis]);
    coverage.kernel *= used / window.kernel[axis];
    coverage.image *= std::min(1.0, inside / size);
  }
  return coverage;
}

int64_t elements_picked_from(const Graph& graph, const Node& node, size_t input) {
  const bool is_packed = node.is(OpKind::packed_embedding) && input > 0;
  return is_packed ? graph.input(node, input).shape[0] * graph.output(node).shape.back()
                   : graph.input(node, input).elements();
}

double share_read(const Graph& graph, const Node& node, size_t input, const Coverage& coverage) {
  // What only picks elements reads no more of them than it writes.
  if (node.is(OpKind::slice, OpKind::embedding, OpKind::packed_embedding))
    return std::min(1.0, static_cast<double>(graph.output(node).elements()) / elements_picked_from(graph, node, input));
  // What attention reads of it.
  if (node.is(OpKind::cache_write) && input == 0) return node.params.number("filled");
  const bool starts_with_gradient = node.is(OpKind::convolution_backward_data, OpKind::avgpool_backward);
  if (input == 0 && !starts_with_gradient) return coverage.image;
  return input == 1 && node.is(OpKind::convolution, OpKind::convolution_backward_data) ? coverage.kernel : 1;
}

}  // namespace

double needed_flops_of(const Graph& graph, const Node& node) {
  const double share = node.op->spatial_axes > 0 ? coverage_of(window_of(graph, node)).taps : 1;
  return flops_of(graph, node) - std::round(flops_of(graph, node) * (1 - share));
}

Cost needed_cost_of(const Graph& graph) {
  Cost cost = cost_of(graph);
  std::map<TensorId, double> read;  // of each tensor that enters the timed nodes, the largest share
  for (const Node& node : graph.nodes) {
    if (!node.timed) continue;
    const Coverage coverage = node.op->spatial_axes > 0 ? coverage_of(window_of(graph, node)) : Coverage();
    cost.flops -= flops_of(graph, node) - needed_flops_of(graph, node);
    if (node.is(OpKind::cache_write))
      cost.bytes -= graph.output(node).bytes() - graph.input(node, 1).elements() * size_of(graph.output(node).dtype);
    for (size_t index = 0; index < node.inputs.size(); ++index) {
      const Tensor& tensor = graph.input(node, index);
      if (!tensor.is_source() && graph.nodes[tensor.producer].timed) continue;
      double& share = read[node.inputs[index]];
      share = std::max(share, share_read(graph, node, index, coverage));
    }
  }
  for (const auto& [id, share] : read) cost.bytes -= std::llround((1 - share) * graph.tensors[id].bytes());
  return cost;
}

}  // namespace tbench
