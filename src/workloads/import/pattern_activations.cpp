// Exporters spell an activation in many orders, so it is recognised by its values: a smooth formula of one tensor that
// agrees with a known function at points all along the line is that function.
#include <algorithm>
#include <array>
#include <cmath>

#include "workloads/import/constants.hpp"
#include "workloads/import/patterns.hpp"
#include "workloads/import/primitives.hpp"

namespace tbench::onnx {
namespace {

constexpr int kDeepestActivation = 10;

/// Nothing if `term` needs any tensor but `x`, or a function with steps that a few points could miss.
std::optional<double> value_at(Term* term, const Term* x, double point, int depth = 0) {
  using enum Function;
  constexpr std::array kSmooth{add, sub, mul, div, neg, erf, exp, tanh, sigmoid, softplus, hardsigmoid};
  if (term == x) return point;
  if (term->is_constant()) return uniform_value(term);
  if (depth == kDeepestActivation || std::ranges::count(kSmooth, term->function) == 0) return std::nullopt;
  std::array<double, 2> arguments{};
  for (size_t side = 0; side < term->inputs.size(); ++side) {
    const std::optional<double> argument = value_at(term->inputs[side], x, point, depth + 1);
    if (!argument) return std::nullopt;
    arguments[side] = *argument;
  }
  return info_of(term->function.value()).reference(arguments[0], arguments[1], 0);
}

bool agrees(Term* term, const Term* x, Function function) {
  constexpr double kRoundedConstants = 5e-7;
  return std::ranges::all_of(
      std::array{0.7, -0.9, 0.01, 0.2, -0.3, 1.3, -1.7, 2.3, -2.9, 3.7, -4.5, 6.0, -9.0, 1e4, -1e4}, [&](double point) {
        const double apart = value_at(term, x, point).value_or(NAN) - info_of(function).reference(point, 0, 0);
        return std::fabs(apart) <= kRoundedConstants * std::fabs(point);
      });
}

}  // namespace

// Each of these is x times something, so x is a factor of the term, or of one of its factors.
Term* as_activation(Term* term) {
  using enum Function;
  const auto multiplies = [](const Term* some) { return some->is(mul) || some->is(div); };
  if (!multiplies(term) || !is_float(term->dtype)) return nullptr;
  TermList factors = term->inputs;
  for (const Term* factor : term->inputs) {
    if (multiplies(factor)) factors.insert(factors.end(), factor->inputs.begin(), factor->inputs.end());
  }
  for (Term* x : factors) {
    for (const Function function : {gelu, gelu_tanh, silu, hardswish, mish}) {
      if (x->shape == term->shape && agrees(term, x, function)) return compute(function, {x});
    }
  }
  return nullptr;
}

}  // namespace tbench::onnx
