// What `weights` makes of `linear` and `embedding`.
#include "graph/ops/families.hpp"
#include "graph/packed_product.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {
namespace {

Tensors scales_and_codes(const Graph& graph, const Node& node) {
  const Shape& shape = graph.input(node, 0).shape;
  Shape blocks = shape;
  blocks.back() /= kQuantisedBlock;
  return {{"scales", blocks, DType::f32}, {"codes", shape, DType::i8}};
}

Op packed_linear(std::string name) {
  return {.name = std::move(name),
          .kind = OpKind::packed_linear,
          .multiplies = true,
          .rounds_only_outputs = true,
          .takes_integers = every_input,
          .outputs =
              [](const Graph& graph, const Node& node) {
                Shape shape = graph.input(node, 0).shape;
                shape.back() = packed_product_of(graph, node).features;
                return Tensors{{.shape = shape, .dtype = graph.float_dtype()}};
              },
          .flops =
              [](const Graph& graph, const Node& node) {
                const PackedProduct product = packed_product_of(graph, node);
                return 2.0 * product.rows * product.features * product.depth;
              },
          .reference = packed_linear_reference,
          .screens = true,
          .terms = [](const Graph& graph, const Node& node) { return packed_product_of(graph, node).depth; }};
}

}  // namespace

std::vector<Op> packed_products() {
  return {{.name = "quantise",
           .kind = OpKind::quantise,
           .rounds_only_outputs = true,
           .outputs = scales_and_codes,
           .flops = per_input_element(2),
           .reference = quantise_reference},
          packed_linear("quantised_linear"),
          packed_linear("half_linear"),
          {.name = "packed_embedding",
           .kind = OpKind::packed_embedding,
           .rounds_only_outputs = true,
           .takes_integers = every_input,
           .outputs =
               [](const Graph& graph, const Node& node) {
                 Shape shape = graph.input(node, 0).shape;
                 shape.push_back(packed_product_of(graph, node).depth);
                 return Tensors{{.shape = shape, .dtype = graph.float_dtype()}};
               },
           .reference = packed_embedding_reference}};
}

}  // namespace tbench::ops
