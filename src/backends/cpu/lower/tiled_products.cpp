#include "backends/cpu/lower/tiled.hpp"
#include "base/strided.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {
namespace {

StridedMatrix stored_as(int64_t rows, int64_t columns, bool transposed) {
  return transposed && columns > 1 ? StridedMatrix{nullptr, 1, rows} : StridedMatrix{nullptr, columns, 1};
}

Shape batch_strides(const Shape& batch, int64_t matrix_size) {
  Shape strides = broadcast_strides(batch);
  for (int64_t& stride : strides) stride *= matrix_size;
  return strides;
}

/// Tiles want their vectors filled along the result's rows, and enough rows to pay for transposing `b`.
bool takes_tiles(Lowering& lowering, const Product& sizes, TensorId b) {
  constexpr int64_t kRowsWorthTransposing = 12;
  if (!is_all_f32(lowering.graph, lowering.group())) return false;
  const bool suits = 2 * sizes.n > tile_math().lanes &&
                     (!sizes.transpose_b || lowering.is_fixed(b) || sizes.m >= kRowsWorthTransposing);
  return (suits ? lowering.choose({kTiled, kByOnednn}) : lowering.choose({kByOnednn, kTiled})) == kTiled;
}

ProductPlan plan_of(Lowering& lowering, const Product& sizes, TensorId a, TensorId b) {
  const auto& [batch, m, n, k, transpose_a, transpose_b, of_a, of_b] = sizes;
  ProductPlan plan{{m, n, k, LeftFactor::of(stored_as(m, k, transpose_a)), {stored_as(k, n, transpose_b)}}};
  if (element_count(of_b) == 1 && !transpose_a) {
    plan.product.rows *= batch;
  } else if (batch > 1) {
    const Shape all = broadcast_shape(of_a, of_b).value();
    plan.batch = {all, batch_strides(of_a, m * k), batch_strides(of_b, k * n), batch_strides(all, m * n)};
  }
  plan.a = lowering.read_row_major(a);
  plan.read_b(lowering, b, row_major_layout(lowering.tensor(b)));
  return plan;
}

}  // namespace

void tiled_product(Lowering& lowering) {
  const Node& node = lowering.node();
  const Product sizes = product_of(lowering.graph, node);
  if (!takes_tiles(lowering, sizes, node.inputs[1])) return;
  ProductPlan plan = plan_of(lowering, sizes, node.inputs[0], node.inputs[1]);
  plan.finish.emplace(lowering, row_major_layout(lowering.graph.output(node)), sizes.n,
                      node.inputs.size() > 2 ? lowering.read_row_major(node.inputs[2]) : Buffer());
  if (!plan.write_over_addend(lowering)) plan.c = lowering.write_row_major(lowering.result());
  plan.emit(lowering);
}

void tiled_linear_data(Lowering& lowering) {
  const Node& node = lowering.node();
  const Product forward = product_of(lowering.graph, node);
  const Product sizes{1, forward.m, forward.k, forward.n, false, false};
  if (!takes_tiles(lowering, sizes, node.inputs[1])) return;
  ProductPlan plan = plan_of(lowering, sizes, node.inputs[0], node.inputs[1]);
  plan.c = lowering.write_row_major(node.outputs[0]);
  plan.emit(lowering);
}

void tiled_linear_weights(Lowering& lowering) {
  const Node& node = lowering.node();
  const Product forward = product_of(lowering.graph, node);
  const Product sizes{1, forward.n, forward.k, forward.m, true, false};
  if (!takes_tiles(lowering, sizes, node.inputs[0])) return;
  ProductPlan plan = plan_of(lowering, sizes, node.inputs[1], node.inputs[0]);
  plan.c = lowering.write_row_major(node.outputs[0]);
  plan.emit(lowering);
  emit_bias_gradient(lowering, plan.a, forward.m, forward.n);
}

}  // namespace tbench::cpu
