#pragma once

// The op families, one file each, and what their definitions share.

#include <vector>

#include "graph/op.hpp"

namespace tbench::ops {

std::vector<Op> products();
std::vector<Op> convolutions();
std::vector<Op> pools();
std::vector<Op> norms();
std::vector<Op> softmaxes();
std::vector<Op> attentions();
std::vector<Op> reductions();
std::vector<Op> movements();
std::vector<Op> collectives();
std::vector<Op> elementwise();

using Tensors = std::vector<Tensor>;
using Inference = std::function<Tensors(const Graph&, const Node&)>;

inline Key shape_key() { return {"shape", KeyType::shape, "", "The input's sizes"}; }
inline Key image_key() { return {"shape", KeyType::shape, "", "The input, N x C x H x W"}; }
inline Key epsilon_key() { return {"epsilon", KeyType::number, "1e-5", "Added to the variance"}; }
inline Key padding_key() { return {"padding", KeyType::padding, "0", "On each side, or `same` or `valid`"}; }

/// One output of `shape`, in the first input's dtype.
inline Tensors output_of(const Graph& graph, const Node& node, Shape shape) {
  return {{.shape = std::move(shape), .dtype = graph.input(node, 0).dtype}};
}

inline Tensors like_input(const Graph& graph, const Node& node) {
  return output_of(graph, node, graph.input(node, 0).shape);
}

/// Outputs that are the gradients of up to `count` inputs of the forward node, from `first` on.
inline Inference gradients_of(size_t first, size_t count) {
  return [=](const Graph& graph, const Node& node) {
    const Node& forward = graph.nodes[node.forward];
    Tensors gradients;
    for (size_t index = first; index < first + count && index < forward.inputs.size(); ++index) {
      const Tensor& primal = graph.input(forward, index);
      gradients.push_back(
          {.name = index == first ? "" : std::to_string(index), .shape = primal.shape, .dtype = primal.dtype});
    }
    return gradients;
  };
}

/// A weight drawn so that the output's variance is `gain` times the input's, and an optional bias.
inline Tensors weight_and_bias(const Graph& graph, const Node& node, const Shape& shape, double gain) {
  const double bound = std::sqrt(3 * gain * shape[0] / element_count(shape));
  Tensors own{{"weight", shape, graph.dtype, Role::weight, {-bound, bound}}};
  if (node.params.flag("bias")) own.push_back({"bias", {shape[0]}, graph.dtype, Role::weight, {-0.2, 0.2}});
  return own;
}

inline Tensor scale_of(int64_t size) { return {"scale", {size}, DType::f32, Role::weight, {0.5, 1}}; }
inline Tensor shift_of(int64_t size) { return {"shift", {size}, DType::f32, Role::weight, {-0.2, 0.2}}; }

inline bool every_input(size_t /*input*/) { return true; }

/// A cost of `flops` for each element of the first input.
inline auto per_input_element(double flops) {
  return [=](const Graph& graph, const Node& node) { return flops * graph.input(node, 0).elements(); };
}

}  // namespace tbench::ops
