#include "backends/cpu/isa.hpp"
#include "backends/cpu/lower/lowerings.hpp"
#include "base/error.hpp"
#include "graph/eight_bit_product.hpp"
#include "graph/geometry.hpp"
#include "graph/needed_work.hpp"
#include "graph/window.hpp"

namespace tbench::cpu {
namespace {

/// The scale, the residual and the ReLU, with the arguments that they and the result need.
class Requantiser {
 public:
  /// `layout` is the result's, and `seen_as` the sizes that the primitive gives it.
  Requantiser(Lowering& lowering, const EightBitProduct& product, const Desc& layout, const Shape& seen_as) {
    attributes.set_scales_mask(DNNL_ARG_SRC, 0);
    const Tensor one{.shape = {1}};
    arguments[DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC] = lowering.constant(
        DType::f32, row_major_layout(one), [scale = static_cast<float>(product.scale)](const SourceValues&) {
          return HostTensor(DType::f32, {1}, {&scale, 1});
        });
    if (product.bias != kNone) arguments[DNNL_ARG_BIAS] = lowering.read_row_major(product.bias);
    dnnl::post_ops chain;
    const Buffer residual = product.residual != kNone ? lowering.read(product.residual, layout) : Buffer();
    const bool is_in_place = product.residual != kNone && lowering.may_overwrite(residual) &&
                             !lowering.is_in_block(product.plain.inputs[0], residual.block);
    if (is_in_place) {
      chain.append_sum();
    } else if (product.residual != kNone) {
      arguments[DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1] = residual;
      chain.append_binary(dnnl::algorithm::binary_add, layout.reshape(seen_as));
    }
    if (product.relu) chain.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
    attributes.set_post_ops(chain);
    const TensorId y = product.plain.outputs[0];
    arguments[DNNL_ARG_DST] = is_in_place ? lowering.write_over(y, residual, layout) : lowering.write(y, layout);
  }

  dnnl::primitive_attr attributes = arena_attributes();
  Arguments arguments;
};

void convolve_codes(Lowering& lowering, const EightBitProduct& product) {
  const Graph& graph = lowering.graph;
  const Node& node = product.plain;
  Window window = window_of(graph, node);
  for (int64_t& gap : window.dilation) --gap;
  Tensor weight = graph.input(node, 1);
  if (window.groups > 1) {
    weight.shape[0] /= window.groups;
    weight.shape.insert(weight.shape.begin(), window.groups);
  }
  const Desc x = strided_layout(graph.input(node, 0), channels_last_strides(window.input));
  const Desc y = strided_layout(graph.output(node), channels_last_strides(window.output));
  const Buffer image = lowering.read(node.inputs[0], x);
  Requantiser rest(lowering, product, y, window.output);
  const dnnl::convolution_forward::primitive_desc primitive(
      engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct, x, any_layout(weight),
      product.bias != kNone ? row_major_layout(lowering.tensor(product.bias)) : Desc(), y, window.stride,
      window.dilation, window.pad_before, window.pad_after, rest.attributes);
  rest.arguments[DNNL_ARG_SRC] = image;
  rest.arguments[DNNL_ARG_WEIGHTS] = lowering.read(node.inputs[1], primitive.weights_desc());
  lowering.emit(primitive, rest.arguments);
}

void multiply_codes(Lowering& lowering, const EightBitProduct& product) {
  const Graph& graph = lowering.graph;
  const Node& node = product.plain;
  auto [batch, m, n, k, transpose_a, transpose_b, of_a, of_b] = product_of(graph, node);
  if (!has_vnni() && !graph.input(node, 1).is_source())
    throw Unsupported("without VNNI, oneDNN's product of two computed i8 tensors can saturate; use `dtype: f32`");
  if (batch == 1) of_a = of_b = {};
  const Desc a = matrices(graph.input(node, 0), of_a, m, k, transpose_a);
  const Desc y = matrices(graph.output(node), broadcast_shape(of_a, of_b).value(), m, n);
  Requantiser rest(lowering, product, row_major_layout(graph.output(node)), y.get_dims());
  rest.arguments[DNNL_ARG_SRC] = lowering.read_row_major(node.inputs[0]);
  if (node.is(OpKind::matmul)) {
    rest.arguments[DNNL_ARG_WEIGHTS] = lowering.read_row_major(node.inputs[1]);
    const Desc b = matrices(graph.input(node, 1), of_b, k, n, transpose_b);
    return lowering.emit(dnnl::matmul::primitive_desc(engine(), a, b, y, rest.attributes), rest.arguments);
  }
  const dnnl::inner_product_forward::primitive_desc primitive(
      engine(), dnnl::prop_kind::forward_inference, a, any_layout(graph.input(node, 1)),
      product.bias != kNone ? row_major_layout(lowering.tensor(product.bias)) : Desc(), y, rest.attributes);
  rest.arguments[DNNL_ARG_WEIGHTS] = lowering.read(node.inputs[1], primitive.weights_desc());
  lowering.emit(primitive, rest.arguments);
}

}  // namespace

void onednn_eight_bit_product(Lowering& lowering) {
  const EightBitProduct product = eight_bit_product_of(lowering.graph, lowering.node());
  (product.plain.is(OpKind::convolution) ? convolve_codes : multiply_codes)(lowering, product);
  // A lane multiplies four bytes at once.
  lowering.save_flops(flops_of(lowering.graph, product.plain) - needed_flops_of(lowering.graph, product.plain) / 4);
}

}  // namespace tbench::cpu
