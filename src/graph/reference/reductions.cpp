#include "base/strided.hpp"
#include "graph/geometry.hpp"
#include "graph/reference/contraction.hpp"
#include "graph/reference/ops.hpp"
#include "graph/reference/sum.hpp"

namespace tbench::ops {
namespace {

/// `reduce(count, terms_of)` gives an element from the inputs that it stands for. `terms_of` picks those out of any
/// array that is shaped like the input.
Evaluator reduction_reference(const ReferenceCall& call, const auto& reduce) {
  const Shape& shape = call.input_shape(0);
  const Shape kept = reduced_shape_of(call.graph, call.node);
  const Shape strides = row_major_strides(shape);
  Loops reduced;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (kept[axis] == 1) reduced.push_back({shape[axis], strides[axis]});
  }
  return element_by_element([=](int, int64_t index) {
    const int64_t start = offset_of(index, kept, strides);
    const auto terms_of = [&](const Values& all) -> Terms {
      return [&](int64_t first, std::span<double> some) {
        std::array<int64_t, Sum::kBlock> offsets;
        offsets_of(reduced, &Loop::a, first, std::span(offsets).first(some.size()));
        for (size_t i = 0; i < some.size(); ++i) some[i] = all[start + offsets[i]];
      };
    };
    return reduce(trips_of(reduced), terms_of);
  });
}

}  // namespace

Evaluator sum_reference(const ReferenceCall& call) {
  const double factor = sum_factor_of(call.graph, call.node);
  const Values x = call.inputs[0]->all();
  const Values errors{.floats = call.inputs[0]->all_errors()};
  return reduction_reference(call, [=](int64_t count, const auto& terms_of) {
    Estimate sum = sum_of(count, terms_of(x)).estimate(call.precision, factor);
    // Terms that came of a cancellation are far less exact than their tensor as a whole.
    if (errors.floats != nullptr)
      sum.error = std::max(sum.error, std::sqrt(sum_of(count, terms_of(errors)).squares) * std::fabs(factor));
    return sum;
  });
}

Evaluator amax_reference(const ReferenceCall& call) {
  return reduction_reference(call, [=, x = call.inputs[0]->all()](int64_t count, const auto& terms_of) -> Estimate {
    const Terms terms = terms_of(x);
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
