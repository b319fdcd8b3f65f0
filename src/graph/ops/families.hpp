#pragma once

// The op families, one file each, and what their definitions share.

#include <vector>

#include "graph/op.hpp"

namespace tbench::ops {

std::vector<Op> products();
std::vector<Op> packed_products();
std::vector<Op> eight_bit_products();
std::vector<Op> caches();
std::vector<Op> convolutions();
std::vector<Op> pools();
std::vector<Op> norms();
std::vector<Op> softmaxes();
std::vector<Op> attentions();
std::vector<Op> embeddings();
std::vector<Op> reductions();
std::vector<Op> movements();
std::vector<Op> resamplings();
std::vector<Op> collectives();
std::vector<Op> elementwise();

using Tensors = std::vector<Tensor>;
using Inference = std::function<Tensors(const Graph&, const Node&)>;

inline Key shape_key() { return {"shape", KeyType::shape, "", "The input's sizes"}; }
inline Key image_key(int axes = 2) {
  constexpr std::string_view kHelp[] = {"The input, N x C x L", "The input, N x C x H x W",
                                        "The input, N x C x D x H x W"};
  return {"shape", KeyType::shape, "", kHelp[axes - 1]};
}
inline Key optional_key(std::string_view name, KeyType type, std::string_view help) {
  return {.name = name, .type = type, .help = help, .may_be_absent = true};
}

/// `keys`, each of a window that has so many axes.
inline std::vector<Key> with_axes(int axes, std::vector<Key> keys) {
  for (Key& key : keys) key.axes = axes;
  return keys;
}
inline Key padding_key() { return {"padding", KeyType::padding, "0", "On each side, or `same` or `valid`"}; }
inline Key padding_after_key() {
  return optional_key("padding_after", KeyType::margins, "At the end of each axis, where that differs from `padding`");
}
inline Key dilation_key() { return {"dilation", KeyType::window, "1", "Spacing of the window's elements; 1 is dense"}; }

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

/// Throws a KeyError unless the node has no such input, or one of this shape and dtype.
void require_operand(const Graph& graph, const Node& node, size_t index, const Shape& shape, DType dtype);
/// Throws a KeyError unless the node's first `count` inputs have one dtype.
void require_one_dtype(const Graph& graph, const Node& node, size_t count);

inline bool every_input(size_t /*input*/) { return true; }

/// A cost of `flops` for each element of the first input.
inline auto per_input_element(double flops) {
  return [=](const Graph& graph, const Node& node) { return flops * graph.input(node, 0).elements(); };
}

}  // namespace tbench::ops
