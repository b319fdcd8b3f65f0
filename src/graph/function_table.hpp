#pragma once

// The table of elementwise functions: meaning, domain and gradient. A header, so that a loop can inline a row.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/program.hpp"

namespace tbench::function_table {

constexpr Range kAny{-3, 3};
constexpr Range kPositive{0.1, 3};
constexpr Range kWithinOne{-0.95, 0.95};

inline double sigmoid(double a) { return 1 / (1 + std::exp(-a)); }

#define UNARY(name, formula, domain, gradient)                                                           \
  {                                                                                                      \
    Function::name, #name, 1, [](double a, double) -> double { return formula; }, {domain}, { gradient } \
  }
#define BINARY(name, formula, domain_a, domain_b, gradient_a, gradient_b)                                   \
  {                                                                                                         \
    Function::name, #name, 2, [](double a, double b) -> double { return formula; }, {domain_a, domain_b}, { \
      gradient_a, gradient_b                                                                                \
    }                                                                                                       \
  }

inline constexpr FunctionInfo kFunctions[] = {
    UNARY(copy, a, kAny, "dy"),
    UNARY(neg, -a, kAny, "-dy"),
    UNARY(abs, std::fabs(a), kAny, "gate(dy, a) - gate(dy, -a)"),
    UNARY(relu, a < 0 ? 0 : a, kAny, "gate(dy, y)"),
    UNARY(sigmoid, sigmoid(a), kAny, "dy * y * (1 - y)"),
    UNARY(hardswish, a* std::clamp(a + 3, 0.0, 6.0) / 6, (Range{-4, 4}),
          "gate(dy * (1 + gate(a / 3 - 0.5, 3 - a)), a + 3)"),
    UNARY(gelu, a* std::erfc(-a / std::numbers::sqrt2) / 2, kAny,
          "dy * (0.5 + 0.5 * erf(a * 0.7071067811865476) + a * exp(-0.5 * a * a) * 0.3989422804014327)"),
    UNARY(silu, sigmoid(a) * a, kAny, "dy * sigmoid(a) * (1 + a * (1 - sigmoid(a)))"),
    UNARY(reciprocal, 1 / a, kPositive, "-dy * y * y"),
    UNARY(isnan, std::isnan(a), kAny, ""),
    UNARY(log, std::log(a), kPositive, "dy / a"),
    UNARY(log10, std::log10(a), kPositive, "dy / (a * 2.302585092994046)"),
    UNARY(log1p, std::log1p(a), (Range{-0.9, 3}), "dy / (1 + a)"),
    UNARY(log2, std::log2(a), kPositive, "dy / (a * 0.6931471805599453)"),
    UNARY(exp, std::exp(a), kAny, "dy * y"),
    UNARY(expm1, std::expm1(a), kAny, "dy * (y + 1)"),
    UNARY(erf, std::erf(a), kAny, "dy * exp(-a * a) * 1.1283791670955126"),
    UNARY(erfc, std::erfc(a), kAny, "dy * exp(-a * a) * -1.1283791670955126"),
    UNARY(cos, std::cos(a), kAny, "-dy * sin(a)"),
    UNARY(sin, std::sin(a), kAny, "dy * cos(a)"),
    UNARY(tan, std::tan(a), (Range{-1.5, 1.5}), "dy * (1 + y * y)"),
    UNARY(acos, std::acos(a), kWithinOne, "-dy * rsqrt(1 - a * a)"),
    UNARY(asin, std::asin(a), kWithinOne, "dy * rsqrt(1 - a * a)"),
    UNARY(cosh, std::cosh(a), kAny, "dy * sinh(a)"),
    UNARY(sinh, std::sinh(a), kAny, "dy * cosh(a)"),
    UNARY(atan, std::atan(a), kAny, "dy / (1 + a * a)"),
    UNARY(tanh, std::tanh(a), kAny, "dy * (1 - y * y)"),
    UNARY(sqrt, std::sqrt(a), kPositive, "0.5 * dy / y"),
    UNARY(rsqrt, 1 / std::sqrt(a), kPositive, "-0.5 * dy * y * y * y"),
    UNARY(ceil, std::ceil(a), kAny, "0 * dy"),
    UNARY(floor, std::floor(a), kAny, "0 * dy"),
    BINARY(add, a + b, kAny, kAny, "dy", "dy"),
    BINARY(sub, a - b, kAny, kAny, "dy", "-dy"),
    BINARY(mul, (a * b), kAny, kAny, "dy * b", "dy * a"),
    BINARY(div, a / b, kAny, kPositive, "dy / b", "-dy * y / b"),
    BINARY(minimum, a < b || std::isnan(a) ? a : b, kAny, kAny, "dy * (greater(b, a) + 0.5 * equal(a, b))",
           "dy * (greater(a, b) + 0.5 * equal(a, b))"),
    BINARY(maximum, a > b || std::isnan(a) ? a : b, kAny, kAny, "dy * (greater(a, b) + 0.5 * equal(a, b))",
           "dy * (greater(b, a) + 0.5 * equal(a, b))"),
    BINARY(pow, std::pow(a, b), kPositive, kAny, "dy * b * pow(a, b - 1)", "dy * y * log(a)"),
    BINARY(greater, a > b, kAny, kAny, "", ""),
    BINARY(equal, a == b, kAny, kAny, "", ""),
    BINARY(gate, b > 0 ? a : 0, kAny, kAny, "", ""),
};

#undef UNARY
#undef BINARY

}  // namespace tbench::function_table
