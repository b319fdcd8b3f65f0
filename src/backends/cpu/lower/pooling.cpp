#include "backends/cpu/lower/lowerings.hpp"
#include "graph/window.hpp"

namespace tbench::cpu {
namespace {

constexpr int kIndices = 0;

/// A pool as oneDNN takes it, in the layout that its input has, or in NHWC where that has only a reference kernel.
struct Pool {
  Pool(const Lowering& lowering, const Node& node) : x(lowering.layout_of(node.inputs[0])) {
    const Window window = window_of(lowering.graph, node);
    algorithm = window.counts_padding ? dnnl::algorithm::pooling_avg_include_padding
                                      : dnnl::algorithm::pooling_avg_exclude_padding;
    if (node.is(OpKind::maxpool)) algorithm = dnnl::algorithm::pooling_max;
    kernel = window.kernel;
    stride = window.stride;
    gaps = window.dilation;
    for (int64_t& gap : gaps) --gap;
    before = window.pad_before;
    after = window.pad_after;
    for (size_t axis = 0; axis < window.axes(); ++axis) overlaps |= stride[axis] < window.span(axis);
    const auto describe = [&] {
      return dnnl::pooling_forward::primitive_desc(engine(), forward_kind(lowering.graph), algorithm, x,
                                                   any_layout(lowering.graph.output(node)), stride, kernel, gaps,
                                                   before, after, arena_attributes());
    };
    forward = describe();
    if (!is_reference(forward.impl_info_str())) return;
    const Tensor& input = lowering.graph.input(node, 0);
    x = channels_last_layout(input);
    forward = describe();
  }

  bool keeps_indices() const { return forward.workspace_desc().get_size() > 0; }

  dnnl::pooling_backward::primitive_desc backward(const Desc& dx, const Desc& dy) const {
    return {engine(), algorithm, dx, dy, stride, kernel, gaps, before, after, forward, arena_attributes()};
  }

  Desc x;
  dnnl::algorithm algorithm;
  Shape kernel, stride, gaps, before, after;
  bool overlaps = false;
  dnnl::pooling_forward::primitive_desc forward;
};

/// oneDNN adds each window's share of an average to dx in dx's own type, which in a half type rounds once a window.
void emit_gradient_in_f32(Lowering& lowering, const Pool& pool, const Buffer& dy, const Buffer& dx) {
  const auto wide_twin = [&](const Buffer& buffer) {
    const Desc layout = layout_like(buffer.layout, {.dtype = DType::f32});
    return lowering.scratch(layout.get_size()).seen_as(layout);
  };
  const Buffer wide_dy = wide_twin(dy);
  const Buffer wide_dx = wide_twin(dx);
  lowering.emit_copy(dy, wide_dy);
  lowering.emit(pool.backward(wide_dx.layout, wide_dy.layout),
                {{DNNL_ARG_DIFF_DST, wide_dy}, {DNNL_ARG_DIFF_SRC, wide_dx}});
  lowering.emit_copy(wide_dx, dx);
}

}  // namespace

void onednn_pool(Lowering& lowering) {
  const Node& node = lowering.node();
  const Pool pool(lowering, node);
  Arguments arguments{{DNNL_ARG_SRC, lowering.read(node.inputs[0], pool.x)},
                      {DNNL_ARG_DST, lowering.write(node.outputs[0], pool.forward.dst_desc())}};
  if (pool.keeps_indices()) arguments[DNNL_ARG_WORKSPACE] = lowering.save(kIndices, pool.forward.workspace_desc());
  lowering.emit(pool.forward, arguments);
}

void onednn_pool_backward(Lowering& lowering) {
  const Node& node = lowering.node();
  const Pool pool(lowering, lowering.graph.nodes[node.forward]);
  const Buffer dy = lowering.read(node.inputs.back(), pool.forward.dst_desc());
  const Buffer dx = lowering.write(node.outputs[0], pool.x);
  if (node.is(OpKind::avgpool_backward) && is_half(dx.dtype) && pool.overlaps)
    return emit_gradient_in_f32(lowering, pool, dy, dx);
  Arguments arguments{{DNNL_ARG_DIFF_DST, dy}, {DNNL_ARG_DIFF_SRC, dx}};
  if (pool.keeps_indices()) {
    arguments[DNNL_ARG_WORKSPACE] = lowering.saved(kIndices);
    lowering.read(node.inputs[0], pool.x);  // for the check, whose reference finds the maxima again
  }
  lowering.emit(pool.backward(dx.layout, dy.layout), arguments);
}

}  // namespace tbench::cpu
