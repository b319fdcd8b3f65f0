#include <cmath>
#include <limits>

#include "workloads/import/call.hpp"

namespace tbench::onnx {
namespace {

/// Over the node's inputs, as `a` to `c`, and then over the attributes that are listed.
struct FormulaRow {
  std::string_view op;
  size_t inputs;
  std::string_view formula;
  std::pair<std::string_view, double> first_attribute, second_attribute;
};

constexpr FormulaRow kFormulaRows[] = {
    {"Abs", 1, "abs(a)"},
    {"Acos", 1, "acos(a)"},
    {"Acosh", 1, "log(a + sqrt(a - 1) * sqrt(a + 1))"},
    {"Add", 2, "a + b"},
    {"And", 2, "logical_and(a, b)"},
    {"Asin", 1, "asin(a)"},
    {"Asinh", 1, "where(a < 0, -1, 1) * log1p(abs(a) * (1 + 1 / (1 / abs(a) + sqrt(1 + 1 / (a * a)))))"},
    {"Atan", 1, "atan(a)"},
    {"Atanh", 1, "(log1p(a) - log1p(-a)) / 2"},
    {"Ceil", 1, "ceil(a)"},
    {"Celu", 1, "elu(a / b, 1) * b", {"alpha", 1}},
    {"Cos", 1, "cos(a)"},
    {"Cosh", 1, "cosh(a)"},
    {"Elu", 1, "elu(a, b)", {"alpha", 1}},
    {"Equal", 2, "a == b"},
    {"Erf", 1, "erf(a)"},
    {"Exp", 1, "exp(a)"},
    {"Floor", 1, "floor(a)"},
    {"Greater", 2, "a > b"},
    {"GreaterOrEqual", 2, "a >= b"},
    {"HardSwish", 1, "hardswish(a)"},
    {"IsNaN", 1, "a != a"},
    {"LeakyRelu", 1, "leaky_relu(a, b)", {"alpha", 0.01}},
    {"Less", 2, "a < b"},
    {"LessOrEqual", 2, "a <= b"},
    {"Log", 1, "log(a)"},
    {"Mish", 1, "mish(a)"},
    {"Mul", 2, "a * b"},
    {"Neg", 1, "-a"},
    {"Not", 1, "logical_not(a)"},
    {"Or", 2, "logical_or(a, b)"},
    {"PRelu", 2, "leaky_relu(a, b)"},
    {"Reciprocal", 1, "reciprocal(a)"},
    {"Relu", 1, "relu(a)"},
    {"Round", 1, "where(a - floor(a) == 0.5, 2 * floor(a / 2 + 0.5), where(a - floor(a) > 0.5, ceil(a), floor(a)))"},
    {"Selu", 1, "elu(a, b) * c", {"alpha", 1.6732631921768188}, {"gamma", 1.0507010221481323}},
    {"Shrink", 1, "where(a < -1 * c, a + b, where(a > c, a - b, 0))", {"bias", 0}, {"lambd", 0.5}},
    {"Sigmoid", 1, "sigmoid(a)"},
    {"Sign", 1, "where(a > 0, 1, where(a < 0, -1, a))"},
    {"Sin", 1, "sin(a)"},
    {"Sinh", 1, "sinh(a)"},
    {"Softplus", 1, "softplus(a)"},
    {"Softsign", 1, "a / (1 + abs(a))"},
    {"Sqrt", 1, "sqrt(a)"},
    {"Sub", 2, "a - b"},
    {"Swish", 1, "a * sigmoid(a * b)", {"alpha", 1}},
    {"Tan", 1, "tan(a)"},
    {"Tanh", 1, "tanh(a)"},
    {"ThresholdedRelu", 1, "where(a > b, a, 0)", {"alpha", 1}},
    {"Where", 3, "where(a, b, c)"},
    {"Xor", 2, "a != b"},
};

TermList by_formula(Call& call) {
  const FormulaRow& row = *std::ranges::find(kFormulaRows, call.operation.type, &FormulaRow::op);
  std::vector<TermOrNumber> operands;
  operands.reserve(row.inputs + 2);
  for (size_t input = 0; input < row.inputs; ++input) operands.emplace_back(call[input]);
  for (const auto& [name, otherwise] : {row.first_attribute, row.second_attribute}) {
    if (!name.empty()) operands.emplace_back(filled(call.terms, call[0]->dtype, {}, call.number(name, otherwise)));
  }
  return {compute(row.formula, operands)};
}

template <Function kFunction>
TermList of_all_inputs(Call& call) {
  Term* result = nullptr;
  for (Term* input : call.tensors()) result = result == nullptr ? input : compute(kFunction, {result, input});
  return {result};
}

TermList convert_mean(Call& call) {
  return {compute("a / b", {of_all_inputs<Function::add>(call)[0], static_cast<double>(call.tensors().size())})};
}

TermList convert_div(Call& call) {
  return {compute(is_float(call[0]->dtype) ? Function::div : Function::quotient, {call[0], call[1]})};
}

TermList convert_mod(Call& call) {
  if (is_float(call[0]->dtype)) throw UsageError("tbench has no exact remainder of floats");
  Term* const rest = compute("a - quotient(a, b) * b", {call[0], call[1]});
  if (call.integer("fmod", 0) != 0) return {rest};
  return {compute("where(logical_and(a != 0, (a < 0) != (b < 0)), a + b, a)", {rest, call[1]})};
}

/// A small whole power is a product, which is exact for integers and quick for floats.
TermList convert_pow(Call& call) {
  Term* const x = call[0];
  const double power = uniform_value(call[1]).value_or(NAN);
  const Shape shape = broadcast_together(x->shape, call[1]->shape);
  if (std::fabs(power) == 0.5) return {broadcast(compute(power > 0 ? Function::sqrt : Function::rsqrt, {x}), shape)};
  if (power >= 1 && power <= (is_float(x->dtype) ? 3 : 63) && power == std::floor(power)) {
    Term* product = x;
    for (int factors = 1; factors < power; ++factors) product = compute(Function::mul, {product, x});
    return {broadcast(product, shape)};
  }
  if (!is_float(x->dtype)) throw UsageError("a power of integers needs one constant, whole exponent");
  return {compute(Function::pow, {x, cast(call[1], x->dtype)})};
}

TermList convert_clip(Call& call) {
  const auto bound = [&](std::string_view attribute, size_t input) -> Term* {
    if (call.has(attribute)) return filled(call.terms, call[0]->dtype, {}, call.get<double>(attribute));
    return call.has(input) ? call[input] : nullptr;
  };
  Term* const low = bound("min", 1);
  Term* const high = bound("max", 2);
  if (low == nullptr) return {high == nullptr ? call[0] : compute(Function::minimum, {call[0], high})};
  const bool from_zero = uniform_value(low) == 0;
  if (high == nullptr) return {compute(from_zero ? "relu(a)" : "maximum(a, b)", {call[0], low})};
  return {compute(from_zero && uniform_value(high) == 6 ? "relu6(a)" : "clamp(a, b, c)", {call[0], low, high})};
}

TermList convert_hard_sigmoid(Call& call) {
  const double alpha = call.number("alpha", 0.2);
  const double beta = call.number("beta", 0.5);
  const bool is_pytorchs = static_cast<float>(alpha) == 1.0F / 6 && beta == 0.5;
  return {compute(is_pytorchs ? "hardsigmoid(a)" : "clamp(a * b + c, 0, 1)", {call[0], alpha, beta})};
}

TermList convert_gelu(Call& call) {
  return {compute(call.text("approximate", "none") == "tanh" ? Function::gelu_tanh : Function::gelu, {call[0]})};
}

TermList convert_is_inf(Call& call) {
  const double high = call.integer("detect_positive", 1) != 0 ? INFINITY : NAN;  // which nothing equals
  const double low = call.integer("detect_negative", 1) != 0 ? -INFINITY : NAN;
  return {compute("logical_or(a == b, a == c)", {call[0], high, low})};
}

TermList convert_cast(Call& call) {
  call.ignore({"saturate", "round_mode"});  // which are for 8-bit floats
  if (call.operation.type == "CastLike") return {cast(call[0], call[1]->dtype)};
  const auto to = static_cast<int>(call.get<int64_t>("to"));
  if (to == kFloat64 && !call[0]->is_constant()) throw UsageError("tbench has no float64");
  return {cast(call[0], constant_dtype(to))};
}

TermList convert_dropout(Call& call) {
  call.ignore({"ratio", "seed"});
  if (call.has(2) && number_of(call[2]) != 0 && (!call.has(1) || number_of(call[1]) != 0))
    throw UsageError("in training mode it draws random numbers");
  return {call[0], filled(call.terms, call.operation.opset < 10 ? call[0]->dtype : DType::boolean, call[0]->shape, 1)};
}

}  // namespace

Converters elementwise_converters() {
  Converters all{{"Cast", convert_cast},
                 {"CastLike", convert_cast},
                 {"Clip", convert_clip},
                 {"Div", convert_div},
                 {"Dropout", convert_dropout},
                 {"Gelu", convert_gelu},
                 {"HardSigmoid", convert_hard_sigmoid},
                 {"Identity", [](Call& call) { return TermList{call[0]}; }},
                 {"IsInf", convert_is_inf},
                 {"Max", of_all_inputs<Function::maximum>},
                 {"Mean", convert_mean},
                 {"Min", of_all_inputs<Function::minimum>},
                 {"Mod", convert_mod},
                 {"Pow", convert_pow},
                 {"Sum", of_all_inputs<Function::add>}};
  for (const FormulaRow& row : kFormulaRows) all[row.op] = by_formula;
  return all;
}

}  // namespace tbench::onnx
