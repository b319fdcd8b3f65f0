#include "backends/cpu/lower/lowerings.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {
namespace {

constexpr int kIndices = 0;

/// A pool as oneDNN takes it, in the layout that its input has.
struct Pool {
  Pool(const Lowering& lowering, const Node& node) : x(lowering.layout_of(node.inputs[0])) {
    const Window window = window_of(lowering.graph, node);
    algorithm = window.counts_padding ? dnnl::algorithm::pooling_avg_include_padding
                                      : dnnl::algorithm::pooling_avg_exclude_padding;
    if (node.is("maxpool2d")) algorithm = dnnl::algorithm::pooling_max;
    kernel = {window.kernel[0], window.kernel[1]};
    stride = {window.stride[0], window.stride[1]};
    before = {window.pad_before[0], window.pad_before[1]};
    after = {window.pad_after[0], window.pad_after[1]};
    forward = {engine(),
               forward_kind(lowering.graph),
               algorithm,
               x,
               any_layout(lowering.graph.output(node)),
               stride,
               kernel,
               {0, 0},
               before,
               after,
               arena_attributes()};
  }

  bool keeps_indices() const { return forward.workspace_desc().get_size() > 0; }

  Desc x;
  dnnl::algorithm algorithm;
  Shape kernel, stride, before, after;
  dnnl::pooling_forward::primitive_desc forward;
};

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
  const Desc y = pool.forward.dst_desc();
  Arguments arguments{{DNNL_ARG_DIFF_DST, lowering.read(node.inputs.back(), y)},
                      {DNNL_ARG_DIFF_SRC, lowering.write(node.outputs[0], pool.x)}};
  if (pool.keeps_indices()) {
    arguments[DNNL_ARG_WORKSPACE] = lowering.saved(kIndices);
    lowering.read(node.inputs[0], pool.x);  // for the check, whose reference finds the maxima again
  }
  lowering.emit(
      dnnl::pooling_backward::primitive_desc(engine(), pool.algorithm, pool.x, y, pool.stride, pool.kernel, {0, 0},
                                             pool.before, pool.after, pool.forward, arena_attributes()),
      arguments);
}

}  // namespace tbench::cpu
