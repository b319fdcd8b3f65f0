#include "base/strided.hpp"
#include "graph/geometry.hpp"
#include "graph/reference/contraction.hpp"
#include "graph/reference/ops.hpp"
#include "graph/reference/sum.hpp"

namespace tbench::ops {
namespace {

/// `reduce(count, terms)` gives an element from the inputs that it stands for.
Evaluator reduction_reference(const ReferenceCall& call, const auto& reduce) {
  const Shape& shape = call.input_shape(0);
  const Shape kept = reduced_shape_of(call.graph, call.node);
  const Shape strides = row_major_strides(shape);
  Loops reduced;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (kept[axis] == 1) reduced.push_back({shape[axis], strides[axis]});
  }
  return element_by_element([=, x = call.inputs[0]->all()](int, int64_t index) {
    const int64_t start = offset_of(index, kept, strides);
    const auto terms = [&](int64_t first, std::span<double> some) {
      std::array<int64_t, Sum::kBlock> offsets;
      offsets_of(reduced, &Loop::a, first, std::span(offsets).first(some.size()));
      for (size_t i = 0; i < some.size(); ++i) some[i] = x[start + offsets[i]];
    };
    return reduce(trips_of(reduced), std::ref(terms));
  });
}

}  // namespace

Evaluator sum_reference(const ReferenceCall& call) {
  const double factor = sum_factor_of(call.graph, call.node);
  return reduction_reference(
      call, [=](int64_t count, const Terms& terms) { return sum_of(count, terms).estimate(call.precision, factor); });
}

Evaluator amax_reference(const ReferenceCall& call) {
  return reduction_reference(call, [=](int64_t count, const Terms& terms) -> Estimate {
    std::array<double, Sum::kBlock> room;
    double largest = -INFINITY;
    for (int64_t first = 0; first < count; first += Sum::kBlock) {
      const std::span block(room.data(), std::min(Sum::kBlock, count - first));
      terms(first, block);
      for (const double value : block) largest = value > largest || std::isnan(value) ? value : largest;
    }
    return {largest, std::isfinite(largest) ? call.precision.rounding * std::fabs(largest) : 0};
  });
}

}  // namespace tbench::ops
