#include "graph/eight_bit_product.hpp"
#include "graph/op.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {

// An element is exact, unless the sum's error reaches over to another stored value.
Evaluator eight_bit_product_reference(const ReferenceCall& call) {
  constexpr double kRoundings = 0x1p-21;  // of the scaling and the additions, in f32
  const auto product = std::make_shared<const EightBitProduct>(eight_bit_product_of(call.graph, call.node));
  const Node& plain = product->plain;
  const Evaluator sums = plain.op->reference(
      {call.graph, plain, {call.inputs[0], call.inputs[1]}, call.precision, call.ranks, call.screening});
  const Values bias = product->bias != kNone ? call.inputs[2]->all() : Values();
  const Values residual = product->residual != kNone ? call.inputs.back()->all() : Values();
  const Shape& shape = call.output_shape();
  const AxisSplit channels = split_at(shape, plain.is(OpKind::convolution) ? 1 : shape.size() - 1);
  return [=, dtype = call.graph.output(plain).dtype](int output, const Stretch& stretch) {
    sums(output, stretch);
    const auto stored = [&](double value) { return saturated(dtype, product->relu && value < 0 ? 0 : value); };
    for (int64_t i = 0, index = stretch.first; i < stretch.count; ++i, ++index) {
      const double scaled = product->scale * stretch.values[i];
      const double shift = product->bias != kNone ? bias[index / channels.inner % channels.length] : 0;
      const double added = product->residual != kNone ? residual[index] : 0;
      const double value = scaled + shift + added;
      const double error =
          product->scale * stretch.errors[i] + kRoundings * (std::fabs(scaled) + std::fabs(shift) + std::fabs(added));
      const double low = stored(value - error), high = stored(value + error);
      stretch.set(i, low == high ? Estimate{low, 0} : Estimate{stored(value), std::isnan(value) ? 0 : high - low});
    }
  };
}

}  // namespace tbench::ops
