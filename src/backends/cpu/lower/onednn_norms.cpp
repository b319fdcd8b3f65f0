#include <cmath>

#include "backends/cpu/lower/lowerings.hpp"
#include "graph/geometry.hpp"
#include "graph/op.hpp"

namespace tbench::cpu {
namespace {

using Flags = dnnl::normalization_flags;

constexpr int kMean = 0;
constexpr int kVariance = 1;

float epsilon_of(const Node& node) { return node.params.number("epsilon"); }

dnnl::batch_normalization_forward::primitive_desc batchnorm_of(const Lowering& lowering, const Node& node) {
  const Desc layout = lowering.layout_of(node.inputs[0]);
  const Flags flags =
      Flags::use_scale | Flags::use_shift | (node.is(OpKind::batchnorm) ? Flags::use_global_stats : Flags::none);
  return {engine(), forward_kind(lowering.graph), layout, layout, epsilon_of(node), flags, arena_attributes()};
}

Flags row_flags(const Node& node) { return Flags::use_scale | (is_centred(node) ? Flags::use_shift : Flags::rms_norm); }

dnnl::layer_normalization_forward::primitive_desc row_primitive_of(const Graph& graph, const Node& node) {
  const Tensor& x = graph.input(node, 0);
  const Desc rows({x.elements() / x.shape.back(), x.shape.back()}, data_type(x.dtype), dnnl::memory::format_tag::ab);
  return {engine(), forward_kind(graph), rows, rows, epsilon_of(node), row_flags(node), arena_attributes()};
}

}  // namespace

void onednn_batchnorm(Lowering& lowering) {
  const Node& node = lowering.node();
  const auto primitive = batchnorm_of(lowering, node);
  const bool stored = node.is(OpKind::batchnorm);
  const Buffer variance =
      stored ? lowering.read_row_major(node.inputs[4]) : lowering.save(kVariance, primitive.variance_desc());
  lowering.emit(primitive, {{DNNL_ARG_SRC, lowering.read(node.inputs[0], primitive.src_desc())},
                            {DNNL_ARG_SCALE, lowering.read_row_major(node.inputs[1])},
                            {DNNL_ARG_SHIFT, lowering.read_row_major(node.inputs[2])},
                            {DNNL_ARG_MEAN, stored ? lowering.read_row_major(node.inputs[3])
                                                   : lowering.write_row_major(node.outputs[1])},
                            {DNNL_ARG_VARIANCE, variance},
                            {DNNL_ARG_DST, lowering.write(node.outputs[0], primitive.dst_desc())}});
  if (stored) return;
  const Buffer inverse = lowering.write_row_major(node.outputs[2]);
  lowering.emit(
      "", [=, channels = lowering.graph.output(node, 2).elements(), epsilon = epsilon_of(node)](const Addresses& at) {
        return [=, from = at[variance].floats(), to = at[inverse].floats()] {
          for (int64_t channel = 0; channel < channels; ++channel) to[channel] = 1 / std::sqrt(from[channel] + epsilon);
        };
      });
}

void onednn_batchnorm_backward(Lowering& lowering) {
  const Node& node = lowering.node();
  const auto hint = batchnorm_of(lowering, lowering.graph.nodes[node.forward]);
  const Desc layout = hint.src_desc();
  lowering.read_row_major(node.inputs[3]);  // for the check; oneDNN takes the variance
  lowering.emit(
      dnnl::batch_normalization_backward::primitive_desc(engine(), dnnl::prop_kind::backward, layout, layout, layout,
                                                         epsilon_of(node), hint.get_flags(), hint, arena_attributes()),
      {{DNNL_ARG_SRC, lowering.read(node.inputs[0], layout)},
       {DNNL_ARG_SCALE, lowering.read_row_major(node.inputs[1])},
       {DNNL_ARG_MEAN, lowering.read_row_major(node.inputs[2])},
       {DNNL_ARG_VARIANCE, lowering.saved(kVariance)},
       {DNNL_ARG_DIFF_DST, lowering.read(node.inputs[4], layout)},
       {DNNL_ARG_DIFF_SRC, lowering.write(node.outputs[0], layout)},
       {DNNL_ARG_DIFF_SCALE, lowering.write_row_major(node.outputs[1])},
       {DNNL_ARG_DIFF_SHIFT, lowering.write_row_major(node.outputs[2])}});
}

void onednn_row_norm(Lowering& lowering) {
  const Node& node = lowering.node();
  const auto primitive = row_primitive_of(lowering.graph, node);
  Arguments arguments{{DNNL_ARG_SRC, lowering.read_row_major(node.inputs[0])},
                      {DNNL_ARG_SCALE, lowering.read_row_major(node.inputs[1])},
                      {DNNL_ARG_DST, lowering.write_row_major(node.outputs[0])}};
  if (node.is(OpKind::layernorm)) arguments[DNNL_ARG_SHIFT] = lowering.read_row_major(node.inputs[2]);
  if (lowering.graph.pass != Pass::forward) {
    if (node.is(OpKind::layernorm)) arguments[DNNL_ARG_MEAN] = lowering.save(kMean, primitive.mean_desc());
    arguments[DNNL_ARG_VARIANCE] = lowering.save(kVariance, primitive.variance_desc());
  }
  lowering.emit(primitive, arguments);
}

void onednn_layernorm_backward(Lowering& lowering) {
  const Node& node = lowering.node();
  const auto hint = row_primitive_of(lowering.graph, lowering.graph.nodes[node.forward]);
  const Desc rows = hint.src_desc();
  lowering.emit(
      dnnl::layer_normalization_backward::primitive_desc(engine(), dnnl::prop_kind::backward, rows, rows, rows,
                                                         epsilon_of(node), row_flags(node), hint, arena_attributes()),
      {{DNNL_ARG_SRC, lowering.read_row_major(node.inputs[0])},
       {DNNL_ARG_SCALE, lowering.read_row_major(node.inputs[1])},
       {DNNL_ARG_DIFF_DST, lowering.read_row_major(node.inputs[2])},
       {DNNL_ARG_MEAN, lowering.saved(kMean)},
       {DNNL_ARG_VARIANCE, lowering.saved(kVariance)},
       {DNNL_ARG_DIFF_SRC, lowering.write_row_major(node.outputs[0])},
       {DNNL_ARG_DIFF_SCALE, lowering.write_row_major(node.outputs[1])},
       {DNNL_ARG_DIFF_SHIFT, lowering.write_row_major(node.outputs[2])}});
}

}  // namespace tbench::cpu
