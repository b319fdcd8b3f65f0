// Programs, with the error of each instruction carried through the next.
#include <algorithm>
#include <bit>
#include <map>

#include "base/vectors.hpp"
#include "graph/function_table.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {
namespace {

/// What a library's or a user's approximation of a function may be off by. Most aim at an absolute error, which near
/// a zero of the function is no small relative one.
double approximation_error(Function function, double a, double b, double value, const Precision& precision) {
  using enum Function;
  const double unit = 16 * precision.accumulation;
  const double of_moderate = unit * (1 + std::min(std::fabs(a), 4.0));
  // An exponential's argument is rounded on the way, which is a relative error of its result.
  const auto of_exponent = [&](double exponent) { return precision.accumulation * std::fabs(exponent * value); };
  switch (function) {
    case hardswish:
    case gelu:
    case silu:
    case cos:
    case sin:
      return unit * (1 + std::fabs(a));
    case tan:
      return unit * (1 + std::fabs(a)) + of_exponent(a * value);
    case exp:
      return of_moderate * std::min(1.0, 64 * value) + of_exponent(a);
    case expm1:
    case cosh:
    case sinh:
      return of_moderate + of_exponent(a);
    case log:
      return 2 * of_moderate;  // oneDNN's is off by 7e-6 where the CPU has no fused multiply-add
    case pow:
      return value != 0 && a != 0 ? of_exponent(b * std::log(std::fabs(a))) : 0;
    default:
      if (info_of(function).results != Yields::approximated) return 0;
      return info_of(function).expansion.empty() ? of_moderate
                                                 : unit * (1 + std::fabs(a)) * std::max(std::fabs(b), 1.0);
  }
}

/// How far `f` moves at the corners of its arguments' errors, which also covers the steps of `floor`.
double shift_of(const auto& f, int arity, Estimate a, Estimate b, double value) {
  const auto to = [&](double da, double db) { return std::fabs(f(a.value + da, b.value + db, 0) - value); };
  const double along = std::max(to(a.error, b.error), to(-a.error, -b.error));
  return arity == 1 ? along : std::max(along, std::max(to(a.error, -b.error), to(-a.error, b.error)));
}

/// Whether its error leaves that open.
bool may_be_zero(Estimate x) { return x.error > 0 && std::fabs(x.value) <= x.error; }

/// Whether the function has a pole, or ends, within its arguments' errors.
bool meets_an_edge(Function function, Estimate a, Estimate b, double value) {
  if (function == Function::div && may_be_zero(b)) return true;
  if ((function == Function::reciprocal || (function == Function::pow && b.value < 0)) && may_be_zero(a)) return true;
  if (function == Function::tan && may_be_zero({std::cos(a.value), a.error})) return true;
  if (function == Function::pow && a.value < 0 && b.error > 0) return true;  // real only for whole exponents
  if (a.error > 1 && (function == Function::acos || function == Function::asin)) return true;
  for (const double side : {-1, 1}) {
    for (const double other_side : {-1, 1}) {
      const double end = info_of(function).reference(a.value + side * a.error, b.value + other_side * b.error, 0);
      if (std::isnan(end) != std::isnan(value) || (std::isinf(value) && !(end * value > 0))) return true;
    }
  }
  return false;
}

double carried_error(Function function, Estimate a, Estimate b, double value, const Precision& precision) {
  const FunctionInfo& info = info_of(function);
  const auto may_overflow = [&](Estimate x) {
    return x.error > 0 && !(std::fabs(x.value) + x.error <= precision.largest);
  };
  if (may_overflow(a) || may_overflow(b) || meets_an_edge(function, a, b, value)) return kOpen;
  if (!std::isfinite(value)) return 0;
  if (function == Function::eq || function == Function::ne) return std::fabs(a.value - b.value) <= a.error + b.error;
  if (function >= Function::logical_not && function <= Function::logical_or) return may_be_zero(a) || may_be_zero(b);
  if ((function == Function::sin || function == Function::cos) && a.error > 1) return 2;
  const double shift = shift_of(info.reference, info.arity, a, b, value);
  if (!precision.typical || a.error == 0 || b.error == 0) return shift;
  const double by_a = shift_of(info.reference, 1, a, {b.value}, value);
  const double by_b = shift_of(info.reference, 1, {a.value}, b, value);
  return by_a + by_b > 0 ? shift * std::hypot(by_a, by_b) / (by_a + by_b) : shift;
}

/// An exact zero stays exact: relu's gradient tests its output for that. A value may be so small that its relative
/// error is 0 even in float64.
Estimate with_underflow(double value, double error, const Precision& precision) {
  const bool is_inexact = error > 0 || (value != 0 && std::fabs(value) < precision.underflow);
  return {value, error + (is_inexact ? precision.underflow : 0)};
}

Estimate apply_function(Function function, Estimate a, Estimate b, const Precision& precision) {
  const double value = info_of(function).reference(a.value, b.value, 0);
  const double carried = a.error + b.error > 0 ? carried_error(function, a, b, value, precision) : 0;
  if (precision.library && !(std::fabs(value) < precision.largest / 4)) return {value, kOpen};
  if (!std::isfinite(value) || info_of(function).results == Yields::truths) return {value, carried};
  const double rounding = precision.rounding * std::fabs(value);
  double error = precision.typical ? std::hypot(carried, rounding) : carried + rounding;
  if (std::isfinite(a.value + b.value)) error += approximation_error(function, a.value, b.value, value, precision);
  return with_underflow(value, error, precision);
}

Estimate apply_function(Function function, Estimate a, Estimate b, Estimate c, const Precision& precision) {
  if (function == Function::clamp)
    return apply_function(Function::minimum, apply_function(Function::maximum, a, b, precision), c, precision);
  if (function != Function::where) return apply_function(function, a, b, precision);
  Estimate chosen = a.value != 0 ? b : c;
  if (may_be_zero(a)) {
    const double apart = std::fabs(b.value - c.value) + b.error + c.error;
    chosen.error = apart < kOpen ? apart : kOpen;
  }
  return apply_function(Function::copy, chosen, {}, precision);
}

/// What an integer type stores. Past what a double holds exactly, or where a float is cast out of range, nothing is
/// known.
Estimate stored_as_integer(Estimate exact, DType dtype, bool wraps) {
  const DTypeTraits& traits = traits_of(dtype);
  if (exact.value - exact.error >= traits.lowest && exact.value + exact.error <= traits.largest) return exact;
  if (!wraps || !(std::fabs(exact.value) < 0x1p53)) return {exact.value, kOpen};
  const double period = traits.largest - traits.lowest + 1;
  return {exact.value - period * std::floor((exact.value - traits.lowest) / period), 0};
}

/// As `apply_function`, for a function that is a few vector instructions. Returns false where some number is not an
/// ordinary one.
template <Function function>
bool apply_in_vectors(const Stretch& a, const Stretch& b, const Stretch& y, const Precision& precision) {
  return with_widest_vectors([=](auto) {
    constexpr FunctionInfo kInfo = function_table::kFunctions[static_cast<int>(function)];
    const auto f = [](double x, double z, double) {
      return function_table::kFunctions[static_cast<int>(function)].reference(x, z, 0);
    };
    int64_t extreme = 0;
    for (int64_t i = 0; i < y.count; ++i) {
      const double value = f(a.values[i], b.values[i], 0);
      const double error = shift_of(f, kInfo.arity, a[i], b[i], value) + precision.rounding * std::fabs(value);
      y.set(i, with_underflow(value, error, precision));
      const double size =
          std::fabs(a.values[i]) + a.errors[i] + std::fabs(b.values[i]) + b.errors[i] + std::fabs(value);
      extreme += !(size < precision.largest / 4);
    }
    return extreme == 0;
  });
}

template <Function... cheap>
bool try_in_vectors(Function function, const Stretch& a, const Stretch& b, const Stretch& y,
                    const Precision& precision) {
  return !precision.typical && ((function == cheap && apply_in_vectors<cheap>(a, b, y, precision)) || ...);
}

class ProgramReference {
 public:
  explicit ProgramReference(const ReferenceCall& call)
      : call_(call), inputs_(call.inputs.size()), results_(call.node.program.instructions.size()) {}

  void operator()(int output, const Stretch& stretch) {
    const Program& program = call_.node.program;
    for (size_t input = 0; input < inputs_.size(); ++input)
      call_.inputs[input]->read(inputs_[input].at(stretch.first, stretch.count));
    for (int step = 0; step <= program.outputs[output]; ++step) {
      const auto& [function, left, right, third] = program.instructions[step];
      const Stretch a = argument(left, stretch.count);
      const Stretch b = argument(right, stretch.count);
      const Stretch y = step == program.outputs[output] ? stretch : results_[step].at(0, stretch.count);
      using enum Function;
      if (try_in_vectors<copy, relu, add, sub, mul, gate>(function, a, b, y, call_.precision)) continue;
      const Stretch c = argument(third, stretch.count);
      for (int64_t i = 0; i < y.count; ++i) y.set(i, apply_function(function, a[i], b[i], c[i], call_.precision));
    }
    const DType dtype = call_.graph.output(call_.node, output).dtype;
    if (!is_integer(dtype)) return;
    for (int64_t i = 0; i < stretch.count; ++i)
      stretch.set(i, stored_as_integer(stretch[i], dtype, program.on_integers));
  }

 private:
  Stretch argument(const Argument& argument, int64_t count) {
    if (argument.kind == Argument::Kind::input) return inputs_[argument.index].at(0, count);
    if (argument.kind == Argument::Kind::result) return results_[argument.index].at(0, count);
    const double value = argument.constant;
    const auto [entry, is_new] = constants_.try_emplace(std::bit_cast<uint64_t>(value));
    const Stretch whole = entry->second.at(0, Stretch::kLongest);
    const double error =
        std::isfinite(value) && !call_.node.program.on_integers ? std::fabs(static_cast<float>(value) - value) : 0;
    for (int64_t i = 0; is_new && i < whole.count; ++i) whole.set(i, {value, error});
    return entry->second.at(0, count);
  }

  ReferenceCall call_;
  std::vector<StretchBuffer> inputs_, results_;
  std::map<uint64_t, StretchBuffer> constants_;
};

}  // namespace

Evaluator program_reference(const ReferenceCall& call) { return ProgramReference(call); }

}  // namespace tbench::ops
