// What a compiler leaves when it has no vector math: one scalar operation or libm call for each element.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "backends/cpu/simd/loops.hpp"
#include "base/error.hpp"

namespace tbench::simd {
namespace {

template <auto Formula>
void each_element(const LoopArguments& arguments, size_t count) {
  const auto* a = static_cast<const float*>(arguments.a);
  const auto* b = static_cast<const float*>(arguments.b);
  const auto* c = static_cast<const float*>(arguments.c);
  auto* result = static_cast<float*>(arguments.result);
  const auto [scale, shift] = arguments.affine;
  for (size_t i = 0; i < count; ++i) result[i] = Formula(a[i], b[i], c[i]) * scale + shift;
}

void widen(const LoopArguments& arguments, size_t count) {
  traits_of(arguments.dtype).to_floats(arguments.a, {static_cast<float*>(arguments.result), count});
}

void narrow(const LoopArguments& arguments, size_t count) {
  traits_of(arguments.dtype).from_floats({static_cast<const float*>(arguments.a), count}, arguments.result);
}

#define LOOP(formula) \
  each_element<[](float a, [[maybe_unused]] float b, [[maybe_unused]] float c) -> float { return (formula); }>

Loop function_loop(Function function) {
  using enum Function;
  // clang-format off
  switch (function) {
    case copy: return LOOP(a);
    case neg: return LOOP(-a);
    case abs: return LOOP(std::fabs(a));
    case relu: return LOOP(a < 0 ? 0 : a);
    case sigmoid: return LOOP(1 / (1 + std::exp(-a)));
    case hardswish: return LOOP(a * (std::clamp(a + 3, 0.0F, 6.0F) / 6));
    case gelu: return LOOP(a * (std::erfc(-a / std::numbers::sqrt2_v<float>) / 2));
    case silu: return LOOP(a / (1 + std::exp(-a)));
    case reciprocal: return LOOP(1 / a);
    case isnan: return LOOP(std::isnan(a));
    case log: return LOOP(std::log(a));
    case log10: return LOOP(std::log10(a));
    case log1p: return LOOP(std::log1p(a));
    case log2: return LOOP(std::log2(a));
    case exp: return LOOP(std::exp(a));
    case expm1: return LOOP(std::expm1(a));
    case erf: return LOOP(std::erf(a));
    case erfc: return LOOP(std::erfc(a));
    case cos: return LOOP(std::cos(a));
    case sin: return LOOP(std::sin(a));
    case tan: return LOOP(std::tan(a));
    case acos: return LOOP(std::acos(a));
    case asin: return LOOP(std::asin(a));
    case cosh: return LOOP(std::cosh(a));
    case sinh: return LOOP(std::sinh(a));
    case atan: return LOOP(std::atan(a));
    case tanh: return LOOP(std::tanh(a));
    case sqrt: return LOOP(std::sqrt(a));
    case rsqrt: return LOOP(1 / std::sqrt(a));
    case ceil: return LOOP(std::ceil(a));
    case floor: return LOOP(std::floor(a));
    case add: return LOOP(a + b);
    case sub: return LOOP(a - b);
    case mul: return LOOP(a * b);
    case div: return LOOP(a / b);
    case minimum: return LOOP(a < b || std::isnan(a) ? a : b);
    case maximum: return LOOP(a > b || std::isnan(a) ? a : b);
    case pow: return LOOP(std::pow(a, b));
    case gt: return LOOP(a > b);
    case eq: return LOOP(a == b);
    case where: return LOOP(a != 0 ? b : c);
    case clamp: return LOOP(std::isnan(b) || std::isnan(c) ? NAN : std::min(std::max(a, b), c));
    case gate: return LOOP(b > 0 ? a : 0);
    default: throw Error("no libm loop for {}", info_of(function).name);
  }
  // clang-format on
}

}  // namespace

Loop libm_loop(const LoopKind& kind) {
  if (kind.form == LoopKind::widen) return widen;
  if (kind.form == LoopKind::narrow) return narrow;
  if (kind.form == LoopKind::plus_product) return LOOP(c + a * b);
  if (kind.form == LoopKind::minus_product) return LOOP(c - a * b);
  return function_loop(kind.function);
}

#undef LOOP

}  // namespace tbench::simd
