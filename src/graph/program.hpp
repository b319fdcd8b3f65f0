#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace tbench {

/// The elementwise functions, with PyTorch's meaning: `relu`, `minimum` and `maximum` pass NaN on, `gelu` is the
/// erf form, and `isnan` gives 0 or 1.
enum class Function {
  // clang-format off
  copy, neg, abs, relu, sigmoid, hardswish, gelu, silu, reciprocal, isnan, log, log10, log1p, log2, exp, expm1,
  erf, erfc, cos, sin, tan, acos, asin, cosh, sinh, atan, tanh, sqrt, rsqrt, ceil, floor,
  add, sub, mul, div, minimum, maximum, pow,
  gt, eq, where, clamp,
  lt, ge, le, ne, logical_not, logical_and, logical_or,
  trunc, relu6, hardsigmoid, leaky_relu, elu, softplus, mish, gelu_tanh,
  // clang-format on
  gate,      ///< b > 0 ? a : 0, for gradients only. Suites cannot name it, nor those after it
  quotient,  ///< a / b without its fraction, for imported models
};

/// What a function's results are.
enum class Yields {
  truths,        ///< booleans
  whole,         ///< integers where its arguments are
  rounded,       ///< the nearest float, or nearly
  approximated,  ///< libraries aim at an absolute error
};

/// An interval of inputs.
struct Range {
  double low;
  double high;
};

/// A last argument that is a key where the function is an op.
struct FunctionKey {
  std::string_view name;
  std::string_view default_value;  ///< empty for a key that may be absent
  double otherwise;
  std::string_view help;
};

struct FunctionInfo {
  Function function;
  std::string_view name;
  int arity;
  Yields results;
  /// In float64. It ignores the arguments past its arity.
  double (*reference)(double, double, double);
  /// Where benchmark inputs for each argument are drawn from.
  Range domain[3];
  /// For each argument, its gradient as a formula over `a`, `b`, `c`, the result `y` and its gradient `dy`.
  /// Empty where there is none.
  std::string_view gradient[3];
  /// A formula over `a`, `b` and `c` that kernels compute in its place. Empty where they have the function itself.
  std::string_view expansion;
  std::span<const FunctionKey> keys;
};

/// In the order of the enum.
std::span<const FunctionInfo> all_functions();
const FunctionInfo& info_of(Function function);
std::optional<Function> find_function(std::string_view name);

struct Argument {
  enum class Kind { constant, input, result };
  Kind kind = Kind::constant;
  int index = 0;  ///< of the input, or of the earlier instruction
  double constant = 0;

  static Argument number(double value) { return {Kind::constant, 0, value}; }
  static Argument input(int index) { return {Kind::input, index}; }
  static Argument result(int index) { return {Kind::result, index}; }
  bool operator==(const Argument&) const = default;
};

struct Instruction {
  Function function;
  Argument a, b, c;  ///< the constant 0 past the function's arity

  std::array<Argument*, 3> arguments() { return {&a, &b, &c}; }
  std::array<const Argument*, 3> arguments() const { return {&a, &b, &c}; }
  bool operator==(const Instruction&) const = default;
};

/// Straight-line elementwise work on tensors of one shape, computed in `f32` whatever their dtypes.
/// An output may share its memory with an input, so a kernel reads an element's inputs before it writes its outputs.
struct Program {
  int inputs = 0;
  std::vector<Instruction> instructions;
  std::vector<int> outputs;  ///< the instruction that gives each output
  /// Computed in 64-bit integers instead. A result that does not fit its dtype wraps around.
  bool on_integers = false;

  /// Adds `instruction` as functions that kernels have, unless it is there already, and returns its result.
  Argument add_expanded(const Instruction& instruction);
};

/// `function` of the program's inputs, in order.
Program program_of(Function function);

/// The first output in float64, for one element of each input.
double evaluate(const Program& program, std::span<const double> inputs);

}  // namespace tbench
