#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "graph/formula.hpp"
#include "workloads/import/constants.hpp"
#include "workloads/import/primitives.hpp"

namespace tbench::onnx {
namespace {

/// All operands as terms of one dtype, apart from the condition of `where`.
TermList typed_operands(Function function, const std::vector<TermOrNumber>& operands) {
  const size_t first_value = function == Function::where ? 1 : 0;
  const auto is_term = [](const TermOrNumber& operand) { return std::holds_alternative<Term*>(operand); };
  Terms& terms = *std::get<Term*>(*std::ranges::find_if(operands, is_term))->all;
  const auto typed = std::find_if(operands.begin() + first_value, operands.end(), is_term);
  const DType dtype = typed == operands.end() ? DType::f32 : std::get<Term*>(*typed)->dtype;
  TermList all;
  for (const TermOrNumber& operand : operands) {
    all.push_back(is_term(operand) ? std::get<Term*>(operand) : filled(terms, dtype, {}, std::get<double>(operand)));
    const DType expected = all.size() > first_value ? dtype : DType::boolean;
    if (all.back()->dtype != expected)
      throw UsageError("an input is {}, where it needs {}", name_of(all.back()->dtype), name_of(expected));
  }
  return all;
}

/// The operand that a function leaves as it is, as in x * 1.
Term* unchanged_operand(Function function, const TermList& operands) {
  using enum Function;
  if (function == where) {
    const std::optional<double> condition = uniform_value(operands[0]);
    return condition ? operands[*condition != 0 ? 1 : 2] : nullptr;
  }
  const bool commutes = function == add || function == mul;
  if (!commutes && function != sub && function != div) return nullptr;
  const double neutral = function == add || function == sub ? 0 : 1;
  const auto is_neutral = [&](int side) {
    return !operands[1 - side]->is_constant() && uniform_value(operands[side]) == neutral;
  };
  return is_neutral(1) ? operands[0] : (commutes && is_neutral(0) ? operands[1] : nullptr);
}

/// Integers and products have no kernel that reduces, so halves are combined until one position is left.
Term* reduce_by_halves(Function function, Term* x, const Shape& axes) {
  for (const int64_t axis : axes) {
    while (x->shape[axis] > 1) {
      const int64_t half = x->shape[axis] / 2;
      Term* const left_over = slice(x, axis, 2 * half, x->shape[axis] % 2);
      x = concat({compute(function, {slice(x, axis, 0, half), slice(x, axis, half, half)}), left_over}, axis);
    }
  }
  return x;
}

double of_nothing(Fold fold, DType dtype) {
  if (fold == Fold::max) return dtype == DType::boolean ? 0 : -INFINITY;
  return fold == Fold::min ? INFINITY : (fold == Fold::mean ? NAN : fold == Fold::product);
}

Term* plain_norm(std::string_view op, Term* x, int64_t channels, const Json& keys) {
  TermList inputs{x, filled(*x->all, DType::f32, {channels}, 1)};
  if (op != "rmsnorm") inputs.push_back(filled(*x->all, DType::f32, {channels}, 0));
  return inferred(op, inputs, Params(keys));
}

}  // namespace

// A broadcast is put off until after the arithmetic, which then works on fewer elements.
Term* compute(Function function, const std::vector<TermOrNumber>& operands) {
  const FunctionInfo& info = info_of(function);
  TermList inputs = typed_operands(function, operands);
  const DType dtype = inputs.back()->dtype;
  const bool moves_truths = dtype == DType::boolean && function == Function::where;
  if (!is_float(dtype) && info.results != Yields::truths && !moves_truths &&
      (info.results != Yields::whole || dtype == DType::boolean)) {
    throw UsageError("it is not there for {}", name_of(dtype));
  }
  Shape whole;
  Shape needed;
  for (Term*& input : inputs) {
    whole = broadcast_together(whole, input->shape);
    if (input->op == "broadcast") input = input->inputs[0];
    needed = broadcast_together(needed, input->shape);
  }
  if (Term* const same = unchanged_operand(function, inputs)) return broadcast(same, whole);
  const DType result = info.results == Yields::truths ? DType::boolean : dtype;
  return broadcast(inputs[0]->all->add({std::string(info.name), inputs, {}, needed, result, function}), whole);
}

Term* compute(std::string_view formula, const std::vector<TermOrNumber>& operands) {
  TermList results;
  for (const Instruction& instruction : parse_rule(formula, {"a", "b", "c", "d"}).instructions) {
    std::vector<TermOrNumber> arguments;
    for (int side = 0; side < info_of(instruction.function).arity; ++side) {
      const Argument& argument = *instruction.arguments()[side];
      if (argument.kind == Argument::Kind::constant) arguments.emplace_back(argument.constant);
      if (argument.kind == Argument::Kind::input) arguments.push_back(operands.at(argument.index));
      if (argument.kind == Argument::Kind::result) arguments.emplace_back(results[argument.index]);
    }
    results.push_back(compute(instruction.function, arguments));
  }
  return results.back();
}

Term* cast(Term* x, DType to) {
  if (x->dtype == to) return x;
  if (x->op == "broadcast") return broadcast(cast(x->inputs[0], to), x->shape);
  return x->all->add({"cast", {x}, {}, x->shape, to});
}

Term* reduce(Fold fold, Term* x, const Shape& axes) {
  using enum Function;
  Shape kept = x->shape;
  for (const int64_t axis : axes) kept.at(axis) = 1;
  if (kept == x->shape) return x;
  if (x->elements() == 0) return filled(*x->all, x->dtype, kept, of_nothing(fold, x->dtype));
  if (x->dtype == DType::boolean && (fold == Fold::max || fold == Fold::min))
    return reduce_by_halves(fold == Fold::max ? logical_or : logical_and, x, axes);
  if (fold == Fold::product) return reduce_by_halves(mul, x, axes);
  if (!is_float(x->dtype)) {
    if (fold != Fold::mean)
      return reduce_by_halves(fold == Fold::sum ? add : (fold == Fold::max ? maximum : minimum), x, axes);
    const int64_t count = x->elements() / element_count(kept);
    return cast(compute(quotient, {reduce(Fold::sum, cast(x, DType::i64), axes), static_cast<double>(count)}),
                x->dtype);
  }
  if (fold == Fold::min) return compute(neg, {reduce(Fold::max, compute(neg, {x}), axes)});
  const char* op = fold == Fold::sum ? "sum" : (fold == Fold::mean ? "mean" : "amax");
  return x->all->add({op, {x}, Params(Json{{"axes", axes}}), kept, x->dtype});
}

Term* matmul(Term* a, Term* b) {
  if (a->dtype != b->dtype || a->rank() == 0 || b->rank() == 0) throw UsageError("its inputs do not fit together");
  if (a->rank() == 1 || b->rank() == 1) {
    const bool is_row = a->rank() == 1;
    Term* const product = is_row ? matmul(reshape(a, {1, a->shape[0]}), b) : matmul(a, reshape(b, {b->shape[0], 1}));
    Shape shape = product->shape;
    shape.erase(shape.end() - (is_row && b->rank() > 1 ? 2 : 1));
    return reshape(product, shape);
  }
  if (b->rank() == 2 && b->is_constant())
    return inferred("linear", {a, transposed(b)}, Params(Json{{"features", b->shape[1]}, {"bias", false}}));
  return inferred("matmul", {a, b}, Params(Json{{"transpose_a", false}, {"transpose_b", false}}));
}

Term* normalise(std::string_view op, Term* x, const Shape& axes, double epsilon) {
  const int64_t axis = axes.at(0);
  const int64_t channels = element_count(picked(x->shape, axes));
  const Shape inner = sizes_between(x->shape, axes.back() + 1, x->rank());
  Term* const flat = reshape(x, joined(joined(sizes_between(x->shape, 0, axis), {channels}), inner));
  Term* const rows = plain_norm(op, move_axis(flat, axis, flat->rank() - 1), channels, {{"epsilon", epsilon}});
  return reshape(move_axis(rows, flat->rank() - 1, axis), x->shape);
}

Term* normalise_groups(Term* x, int64_t groups, double epsilon) {
  if (groups < 1) throw UsageError("it has {} groups", groups);
  return plain_norm("groupnorm", x, x->shape.at(1), {{"groups", groups}, {"epsilon", epsilon}});
}

}  // namespace tbench::onnx
