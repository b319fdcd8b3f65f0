#include "graph/formula.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"

namespace tbench {
namespace {

constexpr int kMaxDepth = 64;
constexpr size_t kMaxOperations = 1024;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool starts_name(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_';
}

class Parser {
 public:
  Parser(std::string_view text, std::vector<std::string> names, bool is_rule)
      : text_(text), is_rule_(is_rule), formula_{.inputs = std::move(names)} {}

  Formula parse() && {
    Argument result = comparison();
    if (peek() != '\0' || at_ < text_.size()) fail("expected an operator (+ - * / < <= > >= == !=)");
    if (result.kind == Argument::Kind::constant)
      throw KeyError("expr", "the expression has no input; name one, such as x");
    if (result.kind == Argument::Kind::input) result = emit(Function::copy, result);
    formula_.program.outputs = {result.index};
    formula_.program.inputs = formula_.inputs.size();
    return std::move(formula_);
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    if (at_ >= text_.size()) throw KeyError("expr", "{} at the end of the expression", problem);
    throw KeyError("expr", "{} at character {} of the expression", problem, at_ + 1);
  }

  char peek() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool take(char symbol) {
    if (peek() != symbol) return false;
    ++at_;
    return true;
  }

  Argument emit(Function function, Argument a, Argument b = {}, Argument c = {}) {
    constexpr auto kConstant = Argument::Kind::constant;
    if (a.kind == kConstant && b.kind == kConstant && c.kind == kConstant)
      return constant(info_of(function).reference(a.constant, b.constant, c.constant));
    auto& instructions = formula_.program.instructions;
    if (instructions.size() == kMaxOperations) fail(fmt::format("passed the limit of {} operations", kMaxOperations));
    instructions.push_back({function, a, b, c});
    return Argument::result(instructions.size() - 1);
  }

  Argument constant(double value) const {
    if (!std::isfinite(static_cast<float>(value))) fail("a constant is not a finite f32 number");
    return Argument::number(value);
  }

  std::optional<Function> take_comparison() {
    using enum Function;
    constexpr std::pair<std::string_view, Function> kSigns[] = {{"<=", le}, {">=", ge}, {"==", eq},
                                                                {"!=", ne}, {"<", lt},  {">", gt}};
    peek();
    for (const auto& [sign, function] : kSigns) {
      if (!text_.substr(at_).starts_with(sign)) continue;
      at_ += sign.size();
      return function;
    }
    return std::nullopt;
  }

  Argument comparison() {
    const Argument left = sum();
    const std::optional<Function> function = take_comparison();
    if (!function) return left;
    const Argument result = emit(*function, left, sum());
    if (take_comparison()) fail("write a < b < c as logical_and(a < b, b < c)");
    return result;
  }

  Argument sum() {
    Argument left = product();
    while (peek() == '+' || peek() == '-') {
      const Function function = text_[at_++] == '+' ? Function::add : Function::sub;
      left = emit(function, left, product());
    }
    return left;
  }

  Argument product() {
    Argument left = factor();
    while (peek() == '*' || peek() == '/' || peek() == '^') {
      if (peek() == '^' || text_.substr(at_).starts_with("**")) fail("write a power as pow(x, y)");
      const Function function = text_[at_++] == '*' ? Function::mul : Function::div;
      left = emit(function, left, factor());
    }
    return left;
  }

  Argument factor() {
    if (++depth_ > kMaxDepth) fail(fmt::format("passed the limit of {} levels", kMaxDepth));
    Argument result;
    if (take('-')) {
      result = emit(Function::neg, factor());
    } else if (take('+')) {
      result = factor();
    } else if (take('(')) {
      result = comparison();
      if (!take(')')) fail("expected ')'");
    } else {
      result = starts_name(peek()) ? name() : number();
    }
    --depth_;
    return result;
  }

  Argument number() {
    if (!is_digit(peek()) && peek() != '.') fail("expected a name, a number or '('");
    double value = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error != std::errc{}) fail("cannot read the number");
    at_ = end - text_.data();
    return constant(value);
  }

  Argument name() {
    const size_t start = at_;
    while (at_ < text_.size() && (starts_name(text_[at_]) || is_digit(text_[at_]))) ++at_;
    const std::string word(text_.substr(start, at_ - start));
    const auto function = find_function(word);
    const bool is_op = function && (is_rule_ || *function < Function::gate);
    if (take('(')) {
      if (is_op) return call(*function);
      at_ = start;
      fail(fmt::format("'{}' is not an elementwise op (`tbench ops` lists them)", word));
    }
    // Suites of version 1 were free to use the names of the later functions for inputs.
    if (is_op && *function <= Function::pow) fail(fmt::format("expected '(' after the op {}", word));
    auto& inputs = formula_.inputs;
    const size_t index = std::ranges::find(inputs, word) - inputs.begin();
    if (index == inputs.size()) inputs.push_back(word);
    return Argument::input(index);
  }

  Argument call(Function function) {
    const FunctionInfo& info = info_of(function);
    std::vector<Argument> arguments;
    do arguments.push_back(comparison());
    while (take(','));
    const int missing = info.arity - std::ssize(arguments);
    if (missing == 1 && info.keys.size() == 1) {
      arguments.push_back(Argument::number(info.keys[0].otherwise));
    } else if (missing != 0) {
      fail(fmt::format("{} takes {}", info.name,
                       std::array{"one argument", "two arguments", "three arguments"}[info.arity - 1]));
    }
    if (!take(')')) fail("expected ')'");
    arguments.resize(3);
    return emit(function, arguments[0], arguments[1], arguments[2]);
  }

  std::string_view text_;
  bool is_rule_;
  Formula formula_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

Formula parse_formula(std::string_view text) { return Parser(text, {}, false).parse(); }

Program parse_rule(std::string_view text, std::vector<std::string> names) {
  return Parser(text, std::move(names), true).parse().program;
}

}  // namespace tbench
