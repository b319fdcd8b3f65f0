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
inline double softplus(double a) { return std::max(a, 0.0) + std::log1p(std::exp(-std::fabs(a))); }
inline double minimum(double a, double b) { return a < b || std::isnan(a) ? a : b; }
inline double maximum(double a, double b) { return a > b || std::isnan(a) ? a : b; }

inline constexpr FunctionKey kBounds[] = {{"min", "", -INFINITY, "The lower bound"},
                                          {"max", "", INFINITY, "The upper bound"}};
inline constexpr FunctionKey kSlope[] = {{"negative_slope", "0.01", 0.01, "The factor where x is negative"}};
inline constexpr FunctionKey kAlpha[] = {{"alpha", "1", 1, "The factor where x is negative"}};

// clang-format off
#define ROW(name, arity, results, formula, ...) \
  {Function::name, #name, arity, Yields::results, \
   [](double a, [[maybe_unused]] double b, [[maybe_unused]] double c) -> double { return formula; }, __VA_ARGS__}
#define UNARY(name, results, formula, domain, gradient) ROW(name, 1, results, formula, {domain}, {gradient})
#define BINARY(name, results, formula, domain_a, domain_b, gradient_a, gradient_b) \
  ROW(name, 2, results, formula, {domain_a, domain_b}, {gradient_a, gradient_b})
#define TEST(name, arity, formula, expansion) ROW(name, arity, truths, formula, {kAny, kAny}, {}, expansion)

inline constexpr FunctionInfo kFunctions[] = {
    UNARY(copy, whole, a, kAny, "dy"),
    UNARY(neg, whole, -a, kAny, "-dy"),
    UNARY(abs, whole, std::fabs(a), kAny, "gate(dy, a) - gate(dy, -a)"),
    UNARY(relu, whole, a < 0 ? 0 : a, kAny, "gate(dy, y)"),
    UNARY(sigmoid, approximated, sigmoid(a), kAny, "dy * y * (1 - y)"),
    UNARY(hardswish, approximated, a * std::clamp(a + 3, 0.0, 6.0) / 6, (Range{-4, 4}),
          "gate(dy * (1 + gate(a / 3 - 0.5, 3 - a)), a + 3)"),
    UNARY(gelu, approximated, a * std::erfc(-a / std::numbers::sqrt2) / 2, kAny,
          "dy * (0.5 + 0.5 * erf(a * 0.7071067811865476) + a * exp(-0.5 * a * a) * 0.3989422804014327)"),
    UNARY(silu, approximated, sigmoid(a) * a, kAny, "dy * sigmoid(a) * (1 + a * (1 - sigmoid(a)))"),
    UNARY(reciprocal, rounded, 1 / a, kPositive, "-dy * y * y"),
    UNARY(isnan, rounded, std::isnan(a), kAny, ""),
    UNARY(log, approximated, std::log(a), kPositive, "dy / a"),
    UNARY(log10, approximated, std::log10(a), kPositive, "dy / (a * 2.302585092994046)"),
    UNARY(log1p, approximated, std::log1p(a), (Range{-0.9, 3}), "dy / (1 + a)"),
    UNARY(log2, approximated, std::log2(a), kPositive, "dy / (a * 0.6931471805599453)"),
    UNARY(exp, approximated, std::exp(a), kAny, "dy * y"),
    UNARY(expm1, approximated, std::expm1(a), kAny, "dy * (y + 1)"),
    UNARY(erf, approximated, std::erf(a), kAny, "dy * exp(-a * a) * 1.1283791670955126"),
    UNARY(erfc, approximated, std::erfc(a), kAny, "dy * exp(-a * a) * -1.1283791670955126"),
    UNARY(cos, approximated, std::cos(a), kAny, "-dy * sin(a)"),
    UNARY(sin, approximated, std::sin(a), kAny, "dy * cos(a)"),
    UNARY(tan, approximated, std::tan(a), (Range{-1.5, 1.5}), "dy * (1 + y * y)"),
    UNARY(acos, approximated, std::acos(a), kWithinOne, "-dy * rsqrt(1 - a * a)"),
    UNARY(asin, approximated, std::asin(a), kWithinOne, "dy * rsqrt(1 - a * a)"),
    UNARY(cosh, approximated, std::cosh(a), kAny, "dy * sinh(a)"),
    UNARY(sinh, approximated, std::sinh(a), kAny, "dy * cosh(a)"),
    UNARY(atan, approximated, std::atan(a), kAny, "dy / (1 + a * a)"),
    UNARY(tanh, approximated, std::tanh(a), kAny, "dy * (1 - y * y)"),
    UNARY(sqrt, rounded, std::sqrt(a), kPositive, "0.5 * dy / y"),
    UNARY(rsqrt, rounded, 1 / std::sqrt(a), kPositive, "-0.5 * dy * y * y * y"),
    UNARY(ceil, rounded, std::ceil(a), kAny, "0 * dy"),
    UNARY(floor, rounded, std::floor(a), kAny, "0 * dy"),
    BINARY(add, whole, a + b, kAny, kAny, "dy", "dy"),
    BINARY(sub, whole, a - b, kAny, kAny, "dy", "-dy"),
    BINARY(mul, whole, (a * b), kAny, kAny, "dy * b", "dy * a"),
    BINARY(div, rounded, a / b, kAny, kPositive, "dy / b", "-dy * y / b"),
    BINARY(minimum, whole, minimum(a, b), kAny, kAny, "dy * (gt(b, a) + 0.5 * eq(a, b))",
           "dy * (gt(a, b) + 0.5 * eq(a, b))"),
    BINARY(maximum, whole, maximum(a, b), kAny, kAny, "dy * (gt(a, b) + 0.5 * eq(a, b))",
           "dy * (gt(b, a) + 0.5 * eq(a, b))"),
    BINARY(pow, approximated, std::pow(a, b), kPositive, kAny, "dy * b * pow(a, b - 1)", "dy * y * log(a)"),
    TEST(gt, 2, a > b, ""),
    TEST(eq, 2, a == b, ""),
    ROW(where, 3, whole, a != 0 ? b : c, {kAny, kAny, kAny}, {"", "where(a, dy, 0)", "where(a, 0, dy)"}),
    ROW(clamp, 3, whole, minimum(maximum(a, b), c), {{-8, 8}, {-3, 0}, {0, 3}},
        {"where((a >= b) * (a <= c), dy, 0)", "where((a < b) * (b < c), dy, 0)", "where((a > c) + (c < b), dy, 0)"},
        "", kBounds),

    // From here on, kernels compute the expansion, so such a function needs nothing but its row.
    TEST(lt, 2, a < b, "gt(b, a)"),
    TEST(ge, 2, a >= b, "gt(a, b) + eq(a, b)"),
    TEST(le, 2, a <= b, "gt(b, a) + eq(a, b)"),
    TEST(ne, 2, a != b, "1 - eq(a, b)"),
    TEST(logical_not, 1, a == 0, "eq(a, 0)"),
    TEST(logical_and, 2, a != 0 && b != 0, "where(a, b != 0, 0)"),
    TEST(logical_or, 2, a != 0 || b != 0, "where(a, 1, b != 0)"),
    ROW(trunc, 1, rounded, std::trunc(a), {kAny}, {"0 * dy"}, "where(a < 0, ceil(a), floor(a))"),
    ROW(relu6, 1, whole, minimum(maximum(a, 0), 6), {{-8, 8}}, {"gate(gate(dy, a), 6 - a)"}, "clamp(a, 0, 6)"),
    ROW(hardsigmoid, 1, approximated, minimum(maximum(a + 3, 0), 6) / 6, {{-4, 4}}, {"gate(dy / 6, 3 - abs(a))"},
        "clamp(a * (1 / 6) + 0.5, 0, 1)"),
    ROW(leaky_relu, 2, rounded, a > 0 ? a : a * b, {kAny, {0, 0.5}},
        {"where(a > 0, dy, dy * b)", "where(a > 0, 0, dy * a)"}, "where(a > 0, a, a * b)", kSlope),
    ROW(elu, 2, approximated, a > 0 ? a : b * std::expm1(a), {kAny, kPositive},
        {"where(a > 0, dy, dy * b * exp(a))", "where(a > 0, 0, dy * expm1(a))"}, "where(a > 0, a, b * expm1(a))", kAlpha),
    ROW(softplus, 1, approximated, softplus(a), {kAny}, {"dy * sigmoid(a)"}, "relu(a) + log1p(exp(-abs(a)))"),
    ROW(mish, 1, approximated, a * std::tanh(softplus(a)), {kAny},
        {"dy * (tanh(softplus(a)) + a * sigmoid(a) * (1 - tanh(softplus(a)) * tanh(softplus(a))))"},
        "a * tanh(softplus(a))"),
    // 1.5957... is 2 sqrt(2 / pi), since (1 + tanh(u)) / 2 is sigmoid(2 u).
    ROW(gelu_tanh, 1, approximated, a * sigmoid(1.5957691216057308 * a * (1 + 0.044715 * a * a)), {kAny},
        {"dy * sigmoid(a * (a * a * 0.07135481627260025 + 1.5957691216057308)) * (1 + a * (a * a * 0.21406444881780075 "
         "+ 1.5957691216057308) * (1 - sigmoid(a * (a * a * 0.07135481627260025 + 1.5957691216057308))))"},
        "a * sigmoid(a * (a * a * 0.07135481627260025 + 1.5957691216057308))"),

    BINARY(gate, rounded, b > 0 ? a : 0, kAny, kAny, "", ""),
    ROW(quotient, 2, whole, std::trunc(a / b), {kAny, kPositive}, {}, "trunc(a / b)"),
};
// clang-format on

#undef ROW
#undef UNARY
#undef BINARY
#undef TEST

}  // namespace tbench::function_table
