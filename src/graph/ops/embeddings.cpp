// What tells a transformer its tokens and their positions: embedding and rope.
#include "base/error.hpp"
#include "graph/geometry.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {
namespace {

bool is_first(size_t input) { return input == 0; }

Tensors embedding_output(const Graph& graph, const Node& node) {
  const Tensor& ids = graph.input(node, 0);
  const Tensor& table = graph.input(node, 1);
  if (ids.dtype != DType::i32 && ids.dtype != DType::i64) {
    throw KeyError("in", "embedding needs indices of i32 or i64, and '{}' is {}; write it as {{shape: {}, dtype: i64}}",
                   ids.name, name_of(ids.dtype), shape_text(ids.shape));
  }
  Shape shape = ids.shape;
  shape.push_back(table.shape.at(1));
  return {{.shape = shape, .dtype = table.dtype}};
}

Tensors rope_output(const Graph& graph, const Node& node) {
  const Rotation rotation = rotation_of(graph, node);
  for (const size_t table : {1, 2})
    require_operand(graph, node, table, {rotation.seq, rotation.head_dim / 2}, DType::f32);
  return like_input(graph, node);
}

void rope_gradient(GradientBuilder& g) {
  if (g.wants(1) || g.wants(2)) throw KeyError("pass", "rope's tables have no gradient; let the node make its own");
  g.give_all(g.add("rope_backward", {g.dy, g.node.inputs[1], g.node.inputs[2]}));
}

}  // namespace

std::vector<Op> embeddings() {
  return {
      {.name = "embedding",
       .kind = OpKind::embedding,
       .help = "For each index, that row of its weight",
       .shape_keys = {{"shape", KeyType::shape, "", "The indices, such as batch x seq"}},
       .keys = {{"vocabulary", KeyType::count, "", "Rows of the weight"},
                {"features", KeyType::count, "", "Length of each row"}},
       .takes_integers = every_input,
       .case_inputs = [](const Params& params) { return Tensors{{"ids", params.integers("shape"), DType::i64}}; },
       .outputs = embedding_output,
       .flops = per_input_element(0),
       .reference = embedding_reference,
       .carries_errors_of = every_input,
       .gradient = [](GradientBuilder& g) { g.give_all(g.add("embedding_backward", {g.node.inputs[0], g.dy}), 1); }},
      {.name = "embedding_backward",
       .kind = OpKind::embedding_backward,
       .is_gradient = true,
       .takes_integers = is_first,
       .outputs = gradients_of(1, 1),
       .flops = [](const Graph& graph, const Node& node) -> double { return graph.input(node, 1).elements(); },
       .reference = embedding_backward_reference},
      {.name = "rope",
       .kind = OpKind::rope,
       .help = "Rotary position embedding: rotates pairs of elements by angles that grow with the position",
       .shape_keys = {{"shape", KeyType::shape, "", "The input, ... x seq x head_dim"}},
       .keys = {{"theta", KeyType::number, "10000", "The base of the wavelengths"},
                {"offset", KeyType::whole, "0", "The first row's position"},
                {"interleaved", KeyType::flag, "false", "Pair neighbours, and not the row's two halves"}},
       .outputs = rope_output,
       .flops = per_input_element(3),
       .reference = rope_reference,
       .gradient = rope_gradient},
      {.name = "rope_backward",
       .kind = OpKind::rope,
       .is_gradient = true,
       .outputs = like_input,
       .flops = per_input_element(3),
       .reference = rope_reference},
  };
}

}  // namespace tbench::ops
