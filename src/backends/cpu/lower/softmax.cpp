#include "backends/cpu/kernels/softmax.hpp"

#include <numeric>

#include "backends/cpu/lower/lowerings.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {
namespace {

/// The first input as rows along the node's axis, and the layout that makes it so.
std::pair<Desc, Rows> rows_along_axis(const Lowering& lowering) {
  const Tensor& x = lowering.graph.input(lowering.node(), 0);
  const int64_t axis = axis_of(lowering.graph, lowering.node());
  Shape order(x.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  return {ordered_layout(x, order), {x.elements() / x.shape[axis], x.shape[axis]}};
}

dnnl::softmax_forward::primitive_desc softmax_of(const Lowering& lowering) {
  const Desc layout = lowering.layout_of(lowering.node().inputs[0]);
  const int axis = axis_of(lowering.graph, lowering.node());
  return {engine(),          forward_kind(lowering.graph), dnnl::algorithm::softmax_accurate, layout, layout, axis,
          arena_attributes()};
}

}  // namespace

void simd_softmax(Lowering& lowering) {
  const auto [layout, rows] = rows_along_axis(lowering);
  const Buffer x = lowering.read(lowering.node().inputs[0], layout);
  const Buffer y = lowering.write(lowering.result(), layout);
  lowering.emit(simd_name(), [=](const Addresses& at) { return softmax_kernel(rows, at[x], at[y]); });
}

void simd_softmax_backward(Lowering& lowering) {
  const auto [layout, rows] = rows_along_axis(lowering);
  const Buffer y = lowering.read(lowering.node().inputs[0], layout);
  const Buffer dy = lowering.read(lowering.node().inputs[1], layout);
  const Buffer dx = lowering.write(lowering.result(), layout);
  lowering.emit(simd_name(), [=](const Addresses& at) { return softmax_backward_kernel(rows, at[y], at[dy], at[dx]); });
}

void simd_cross_entropy(Lowering& lowering) {
  const auto [layout, rows] = rows_along_axis(lowering);
  const Buffer x = lowering.read(lowering.node().inputs[0], layout);
  const Buffer labels = lowering.read_row_major(lowering.node().inputs[1]);
  const Buffer loss = lowering.write_row_major(lowering.result());
  lowering.emit(simd_name(), [=](const Addresses& at) {
    return cross_entropy_kernel(rows, at[x], at[labels].labels(), at[loss].floats());
  });
}

void simd_cross_entropy_backward(Lowering& lowering) {
  const auto [layout, rows] = rows_along_axis(lowering);
  const Buffer x = lowering.read(lowering.node().inputs[0], layout);
  const Buffer labels = lowering.read_row_major(lowering.node().inputs[1]);
  const Buffer dloss = lowering.read_row_major(lowering.node().inputs[2]);
  const Buffer dx = lowering.write(lowering.result(), layout);
  lowering.emit(simd_name(), [=](const Addresses& at) {
    return cross_entropy_backward_kernel(rows, at[x], at[labels].labels(), at[dloss].floats(), at[dx]);
  });
}

void onednn_softmax(Lowering& lowering) {
  const auto primitive = softmax_of(lowering);
  lowering.emit(primitive, {{DNNL_ARG_SRC, lowering.read(lowering.node().inputs[0], primitive.src_desc())},
                            {DNNL_ARG_DST, lowering.write(lowering.result(), primitive.dst_desc())}});
}

void onednn_softmax_backward(Lowering& lowering) {
  const auto hint = softmax_of(lowering);
  const Desc layout = hint.dst_desc();
  lowering.emit(dnnl::softmax_backward::primitive_desc(engine(), hint.get_algorithm(), layout, layout, layout,
                                                       hint.get_axis(), hint, arena_attributes()),
                {{DNNL_ARG_DST, lowering.read(lowering.node().inputs[0], layout)},
                 {DNNL_ARG_DIFF_DST, lowering.read(lowering.node().inputs[1], layout)},
                 {DNNL_ARG_DIFF_SRC, lowering.write(lowering.result(), layout)}});
}

}  // namespace tbench::cpu
