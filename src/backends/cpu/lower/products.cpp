#include "backends/cpu/lower/lowerings.hpp"
#include "backends/cpu/lower/post_ops.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {
namespace {

/// A `linear` node's tensors as oneDNN's inner product takes them.
struct InnerProduct {
  InnerProduct(const Graph& graph, const Node& forward) {
    const Product product = product_of(graph, forward);
    x = matrices(graph.input(forward, 0), {}, product.m, product.k);
    y = matrices(graph.output(forward), {}, product.m, product.n);
    // Training changes the weight in every step, so a packed form would have to be made anew for each direction.
    weight =
        graph.pass == Pass::train ? row_major_layout(graph.input(forward, 1)) : any_layout(graph.input(forward, 1));
    if (forward.inputs.size() > 2) bias = row_major_layout(graph.input(forward, 2));
  }

  dnnl::inner_product_forward::primitive_desc forward(dnnl::prop_kind kind,
                                                      const dnnl::primitive_attr& attributes = {}) const {
    return {engine(), kind, x, weight, bias, y, attributes};
  }

  Desc x, weight, bias, y;
};

}  // namespace

Desc matrices(const Tensor& tensor, Shape batch, int64_t rows, int64_t columns, bool transposed) {
  Shape shape = std::move(batch);
  shape.insert(shape.end(), {rows, columns});
  Shape strides = row_major_strides(shape);
  if (transposed) std::ranges::copy(Shape{1, rows}, strides.end() - 2);
  return {shape, data_type(tensor.dtype), strides};
}

void onednn_matmul(Lowering& lowering) {
  const Graph& graph = lowering.graph;
  const Node& node = lowering.node();
  auto [batch, m, n, k, transpose_a, transpose_b, of_a, of_b] = product_of(graph, node);
  if (batch == 1) of_a = of_b = {};
  const Desc product = matrices(graph.output(node), broadcast_shape(of_a, of_b).value(), m, n);
  const PostOps post_ops(lowering, row_major_layout(graph.output(node)), product.get_dims());
  Arguments arguments{{DNNL_ARG_SRC, lowering.read_row_major(node.inputs[0])},
                      {DNNL_ARG_WEIGHTS, lowering.read_row_major(node.inputs[1])}};
  post_ops.add_arguments(arguments);
  lowering.emit(dnnl::matmul::primitive_desc(engine(), matrices(graph.input(node, 0), of_a, m, k, transpose_a),
                                             matrices(graph.input(node, 1), of_b, k, n, transpose_b), product,
                                             post_ops.attributes()),
                arguments);
}

void onednn_linear(Lowering& lowering) {
  const Node& node = lowering.node();
  const InnerProduct layouts(lowering.graph, node);
  const PostOps post_ops(lowering, row_major_layout(lowering.graph.output(node)), layouts.y.get_dims());
  const auto primitive = layouts.forward(forward_kind(lowering.graph), post_ops.attributes());
  Arguments arguments{{DNNL_ARG_SRC, lowering.read_row_major(node.inputs[0])},
                      {DNNL_ARG_WEIGHTS, lowering.read(node.inputs[1], primitive.weights_desc())}};
  if (layouts.bias.get_ndims() > 0) arguments[DNNL_ARG_BIAS] = lowering.read(node.inputs[2], layouts.bias);
  post_ops.add_arguments(arguments);
  lowering.emit(primitive, arguments);
}

void onednn_linear_data(Lowering& lowering) {
  const Node& node = lowering.node();
  const InnerProduct layouts(lowering.graph, lowering.graph.nodes[node.forward]);
  const dnnl::inner_product_backward_data::primitive_desc primitive(engine(), layouts.x, layouts.weight, layouts.y,
                                                                    layouts.forward(dnnl::prop_kind::forward_training),
                                                                    arena_attributes());
  lowering.emit(primitive, {{DNNL_ARG_DIFF_DST, lowering.read_row_major(node.inputs[0])},
                            {DNNL_ARG_WEIGHTS, lowering.read(node.inputs[1], primitive.weights_desc())},
                            {DNNL_ARG_DIFF_SRC, lowering.write_row_major(node.outputs[0])}});
}

void onednn_linear_weights(Lowering& lowering) {
  const Node& node = lowering.node();
  const InnerProduct layouts(lowering.graph, lowering.graph.nodes[node.forward]);
  const dnnl::inner_product_backward_weights::primitive_desc primitive(
      engine(), layouts.x, layouts.weight, layouts.bias, layouts.y, layouts.forward(dnnl::prop_kind::forward_training),
      arena_attributes());
  Arguments arguments{{DNNL_ARG_SRC, lowering.read_row_major(node.inputs[0])},
                      {DNNL_ARG_DIFF_DST, lowering.read_row_major(node.inputs[1])},
                      {DNNL_ARG_DIFF_WEIGHTS, lowering.write(node.outputs[0], primitive.diff_weights_desc())}};
  if (node.outputs.size() > 1) arguments[DNNL_ARG_DIFF_BIAS] = lowering.write(node.outputs[1], layouts.bias);
  lowering.emit(primitive, arguments);
}

}  // namespace tbench::cpu
