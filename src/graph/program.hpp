#pragma once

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
  // clang-format on
  greater,  ///< a > b ? 1 : 0; this and the following are for gradients only
  equal,    ///< a == b ? 1 : 0
  gate,     ///< b > 0 ? a : 0
};

/// An interval of inputs.
struct Range {
  double low;
  double high;
};

struct FunctionInfo {
  Function function;
  std::string_view name;
  int arity;
  /// In float64. A function of one argument ignores the second.
  double (*reference)(double, double);
  /// Where benchmark inputs for each argument are drawn from.
  Range domain[2];
  /// For each argument, its gradient as a formula over `a`, `b`, the result `y` and its gradient `dy`.
  /// Empty where there is none.
  std::string_view gradient[2];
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
  Argument a;
  Argument b;  ///< the constant 0 for a function of one argument
  bool operator==(const Instruction&) const = default;
};

/// Straight-line elementwise work on tensors of one shape, computed in `f32` whatever their dtypes.
/// An output may share its memory with an input, so a kernel reads an element's inputs before it writes its outputs.
struct Program {
  int inputs = 0;
  std::vector<Instruction> instructions;
  std::vector<int> outputs;  ///< the instruction that gives each output
};

/// `function` of the program's inputs, in order.
Program program_of(Function function);

/// The first output in float64, for one element of each input.
double evaluate(const Program& program, std::span<const double> inputs);

}  // namespace tbench
