// Reductions, running sums, and the softmaxes.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "workloads/import/call.hpp"

namespace tbench::onnx {
namespace {

using Reduction = Term* (*)(Term * x, const Shape& axes);

template <Fold kFold>
Term* folded(Term* x, const Shape& axes) {
  return reduce(kFold, x, axes);
}

Term* sum_of_squares(Term* x, const Shape& axes) { return reduce(Fold::sum, compute("a * a", {x}), axes); }
Term* l1_norm(Term* x, const Shape& axes) { return reduce(Fold::sum, compute("abs(a)", {x}), axes); }
Term* l2_norm(Term* x, const Shape& axes) { return compute("sqrt(a)", {sum_of_squares(x, axes)}); }
Term* log_of_sum(Term* x, const Shape& axes) { return compute("log(a)", {reduce(Fold::sum, x, axes)}); }

/// What is subtracted so that no exponential overflows.
Term* finite_peak(Term* x, const Shape& axes) {
  return compute("where(abs(a) == b, 0, a)", {reduce(Fold::max, x, axes), INFINITY});
}

Term* log_sum_exp(Term* x, const Shape& axes) {
  Term* const peak = finite_peak(x, axes);
  return compute("a + b", {log_of_sum(compute("exp(a - b)", {x, peak}), axes), peak});
}

Term* without_axes(Call& call, Term* kept, const Shape& axes) {
  if (call.integer("keepdims", 1) != 0) return kept;
  Shape others = axis_range(0, kept->rank());
  std::erase_if(others, [&](int64_t axis) { return std::ranges::count(axes, axis) != 0; });
  return reshape(kept, picked(kept->shape, others));
}

template <Reduction kReduction>
TermList convert_reduction(Call& call) {
  Shape axes = axes_among(call[0]->rank(), call.integers_or_input("axes", 1).value_or(Shape{}));
  if (call.integer("noop_with_empty_axes", 0) == 0 && axes.empty()) axes = axis_range(0, call[0]->rank());
  std::ranges::sort(axes);
  return {without_axes(call, kReduction(call[0], axes), axes)};
}

template <Reduction kReduction>
TermList convert_global_pool(Call& call) {
  return {kReduction(call[0], axis_range(2, call[0]->rank()))};
}

Term* place_of_extreme(Term* x, int64_t axis, Fold fold, bool last) {
  Term* const is_extreme = compute("logical_or(a == b, a != a)", {x, reduce(fold, x, {axis})});
  const double none = last ? -1 : static_cast<double>(x->shape[axis]);
  Term* const places = compute("where(a, b, c)", {is_extreme, positions_along(*x->all, x->shape, axis), none});
  return reduce(last ? Fold::max : Fold::min, places, {axis});
}

template <Fold kFold>
TermList convert_arg_extreme(Call& call) {
  const int64_t axis = call.axis(0);
  return {
      without_axes(call, place_of_extreme(call[0], axis, kFold, call.integer("select_last_index", 0) != 0), {axis})};
}

/// In steps that double: each position takes in the one so far before it.
TermList convert_running(Call& call) {
  const bool multiplies = call.operation.type == "CumProd";
  Term* x = call[0];
  const int64_t axis = axis_among(x->rank(), integer_of(call[1]));
  const bool is_reversed = call.integer("reverse", 0) != 0;
  const auto shifted = [&](int64_t distance) {
    Shape added(x->rank());
    Shape cut(x->rank());
    cut[axis] = -(added[axis] = distance);
    return pad(x, is_reversed ? cut : added, is_reversed ? added : cut, "constant", multiplies);
  };
  if (call.integer("exclusive", 0) != 0) x = shifted(1);
  for (int64_t distance = 1; distance < x->shape[axis]; distance *= 2)
    x = compute(multiplies ? Function::mul : Function::add, {x, shifted(distance)});
  return {x};
}

TermList convert_softmax(Call& call) {
  const bool flattens = call.operation.opset < 13;  // all axes from `axis` on then count as one
  const Shape& shape = call[0]->shape;
  const int64_t axis = call.axis(flattens ? 1 : -1);
  Term* x = call[0];
  if (flattens)
    x = reshape(x, joined(sizes_between(shape, 0, axis), {element_count(sizes_between(shape, axis, x->rank()))}));
  if (call.operation.type == "Softmax") return {reshape(inferred("softmax", {x}, Params(Json{{"axis", axis}})), shape)};
  if (call.operation.type == "LogSoftmax") {
    Term* const centred = compute("a - b", {x, reduce(Fold::max, x, {axis})});
    return {reshape(compute("a - b", {centred, log_of_sum(compute("exp(a)", {centred}), {axis})}), shape)};
  }
  Term* const is_first_peak =
      compute("a == b", {positions_along(call.terms, x->shape, axis), place_of_extreme(x, axis, Fold::max, false)});
  return {reshape(cast(is_first_peak, x->dtype), shape)};
}

TermList convert_lp_normalization(Call& call) {
  const int64_t power = call.integer("p", 2);
  if (power != 1 && power != 2) throw UsageError("its p is {}", power);
  Term* const length = (power == 1 ? l1_norm : l2_norm)(call[0], {call.axis(-1)});
  return {compute("a / where(b == 0, 1, b)", {call[0], length})};
}

}  // namespace

Converters reduction_converters() {
  return {{"ArgMax", convert_arg_extreme<Fold::max>},
          {"ArgMin", convert_arg_extreme<Fold::min>},
          {"CumProd", convert_running},
          {"CumSum", convert_running},
          {"GlobalAveragePool", convert_global_pool<folded<Fold::mean>>},
          {"GlobalMaxPool", convert_global_pool<folded<Fold::max>>},
          {"Hardmax", convert_softmax},
          {"LogSoftmax", convert_softmax},
          {"LpNormalization", convert_lp_normalization},
          {"ReduceL1", convert_reduction<l1_norm>},
          {"ReduceL2", convert_reduction<l2_norm>},
          {"ReduceLogSum", convert_reduction<log_of_sum>},
          {"ReduceLogSumExp", convert_reduction<log_sum_exp>},
          {"ReduceMax", convert_reduction<folded<Fold::max>>},
          {"ReduceMean", convert_reduction<folded<Fold::mean>>},
          {"ReduceMin", convert_reduction<folded<Fold::min>>},
          {"ReduceProd", convert_reduction<folded<Fold::product>>},
          {"ReduceSum", convert_reduction<folded<Fold::sum>>},
          {"ReduceSumSquare", convert_reduction<sum_of_squares>},
          {"Softmax", convert_softmax}};
}

}  // namespace tbench::onnx
