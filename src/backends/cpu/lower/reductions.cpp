#include "backends/cpu/kernels/reductions.hpp"

#include "backends/cpu/lower/lowerings.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {

Pairing pair_up(const Desc& large, const Shape& kept, const Tensor& small) {
  const Shape shape = large.get_dims();
  const Shape order = axis_order(large);
  Pairing pairing{large};
  for (const int64_t axis : order) {
    if (shape[axis] == 1) continue;
    const bool is_kept = kept[axis] > 1;
    if (pairing.runs.empty() || pairing.runs.back().kept != is_kept) pairing.runs.push_back({1, is_kept});
    pairing.runs.back().size *= shape[axis];
  }
  if (pairing.runs.empty()) pairing.runs.push_back({1, true});

  const Shape kept_strides = ordered_layout({.shape = kept}, order).get_strides();
  Shape strides(small.shape.size(), 1);
  for (size_t axis = 0, from = 0; axis < strides.size(); ++axis) {
    if (small.shape[axis] == 1) continue;
    while (kept[from] == 1) ++from;
    strides[axis] = kept_strides[from++];
  }
  pairing.small = strided_layout(small, strides);
  return pairing;
}

namespace {

Pairing pair_with_input(const Lowering& lowering) {
  const Node& node = lowering.node();
  return pair_up(lowering.unblocked_layout_of(node.inputs[0]), reduced_shape_of(lowering.graph, node),
                 lowering.graph.output(node));
}

}  // namespace

void simd_reduction(Lowering& lowering) {
  const Node& node = lowering.node();
  const Pairing pairing = pair_with_input(lowering);
  const Buffer x = lowering.read(node.inputs[0], pairing.large);
  const Buffer y = lowering.write(node.outputs[0], pairing.small);
  const Reduction kind =
      node.is(OpKind::amax) ? Reduction::max : (node.is(OpKind::sum) ? Reduction::sum : Reduction::mean);
  lowering.emit(simd_name(), [=](const Addresses& at) { return reduction_kernel(kind, pairing.runs, at[x], at[y]); });
}

void onednn_reduction(Lowering& lowering) {
  using Algorithm = dnnl::algorithm;
  const Node& node = lowering.node();
  const Pairing pairing = pair_with_input(lowering);
  const Desc kept =
      ordered_layout({.shape = reduced_shape_of(lowering.graph, node), .dtype = lowering.graph.output(node).dtype},
                     axis_order(pairing.large));
  const Algorithm algorithm = node.is(OpKind::amax)
                                  ? Algorithm::reduction_max
                                  : (node.is(OpKind::sum) ? Algorithm::reduction_sum : Algorithm::reduction_mean);
  const Buffer x = lowering.read(node.inputs[0], pairing.large);
  const Buffer y = lowering.write(node.outputs[0], pairing.small);
  // oneDNN refuses a reduction whose axes all have the size 1.
  if (kept.get_dims() == pairing.large.get_dims()) return lowering.emit_copy(x, y.seen_as(kept));
  lowering.emit(dnnl::reduction::primitive_desc(engine(), algorithm, pairing.large, kept, 0, 0, arena_attributes()),
                {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
}

void lower_broadcast(Lowering& lowering) {
  const Node& node = lowering.node();
  const Pairing pairing =
      pair_up(lowering.outer_layout(node.outputs[0]), node.params.integers("from"), lowering.graph.input(node, 0));
  const Buffer x = lowering.read(node.inputs[0], pairing.small);
  const Buffer y = lowering.write(node.outputs[0], pairing.large);
  if (!is_float(x.dtype)) {
    return lowering.emit("memcpy", [=, count = lowering.graph.output(node).elements()](const Addresses& at) -> Kernel {
      return [=, from = at.of(x), to = at.of(y)] { copy_repeated(pairing.runs, from, size_of(x.dtype), 0, count, to); };
    });
  }
  const auto scale = static_cast<float>(node.params.number("scale"));
  lowering.emit(simd_name(), [=](const Addresses& at) { return broadcast_kernel(pairing.runs, scale, at[x], at[y]); });
}

}  // namespace tbench::cpu
