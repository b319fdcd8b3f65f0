#include "workloads/import/patterns.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "workloads/import/constants.hpp"
#include "workloads/import/primitives.hpp"

namespace tbench::onnx {
namespace {

/// Older exporters compute some terms twice.
bool are_alike(const Term* one, const Term* other) {
  return one == other || (one->function && one->function == other->function && one->inputs == other->inputs);
}

/// v, where a term is 1 / sqrt(v).
Term* under_inverse_root(Term* term) {
  if (term->is(Function::rsqrt)) return term->inputs[0];
  const bool inverts =
      term->is(Function::reciprocal) || (term->is(Function::div) && uniform_value(term->inputs[0]) == 1);
  return inverts && term->inputs.back()->is(Function::sqrt) ? term->inputs.back()->inputs[0] : nullptr;
}

/// Of x / sqrt(variance), where that is the mean of x's squares plus a number.
Term* as_norm_of(Term* x, Term* variance, const Shape& shape) {
  if (variance == nullptr || !variance->is(Function::add) || x->shape != shape) return nullptr;
  const bool is_swapped = variance->inputs[1]->op == "mean";
  Term* const mean = variance->inputs[is_swapped];
  const double epsilon = uniform_value(variance->inputs[!is_swapped]).value_or(0);
  if (mean->op != "mean" || !(epsilon > 0)) return nullptr;
  const Term* squares = mean->inputs[0];
  if (!squares->is(Function::mul) || !are_alike(squares->inputs[0], x) || !are_alike(squares->inputs[1], x))
    return nullptr;
  const Shape axes = mean->keys.integers("axes");
  if (axes != axis_range(axes.front(), axes.back() + 1)) return nullptr;
  const bool is_centred = x->is(Function::sub) && x->inputs[1]->op == "mean" &&
                          x->inputs[1]->inputs[0] == x->inputs[0] && x->inputs[1]->keys.integers("axes") == axes;
  return is_centred ? normalise("layernorm", x->inputs[0], axes, epsilon) : normalise("rmsnorm", x, axes, epsilon);
}

Term* as_norm(Term* term) {
  if (term->is(Function::div) && term->inputs[1]->is(Function::sqrt))
    return as_norm_of(term->inputs[0], term->inputs[1]->inputs[0], term->shape);
  for (int side = 0; term->is(Function::mul) && side < 2; ++side) {
    if (Term* norm = as_norm_of(term->inputs[side], under_inverse_root(term->inputs[1 - side]), term->shape))
      return norm;
  }
  return nullptr;
}

bool holds_only(Term* term, double value) {
  return term->is_constant() && std::ranges::count(numbers_of(term), value) == term->elements();
}

/// PyTorch writes a group norm as an instance norm between two reshapes.
Term* as_group_norm(Term* term) {
  if (term->op != "reshape" || term->rank() < 3 || term->rank() > 5) return nullptr;
  const Term* norm = term->inputs[0];
  if (norm->op != "groupnorm" || !has_one_reader(norm)) return nullptr;
  const int64_t groups = norm->keys.integer("groups");
  const bool fits = term->shape[0] == norm->shape[0] && term->shape[1] % groups == 0;
  if (!fits || !holds_only(norm->inputs[1], 1) || !holds_only(norm->inputs[2], 0)) return nullptr;
  return normalise_groups(reshape(norm->inputs[0], term->shape), groups, norm->keys.number("epsilon"));
}

/// `layer` with a factor or a summand for each of its channels taken in.
Term* with_parameter(const Term* layer, Term* parameter, bool is_factor) {
  const bool is_row_norm = layer->op == "layernorm" || layer->op == "rmsnorm";
  const bool is_norm = is_row_norm || layer->op == "groupnorm";
  const bool is_product = layer->op == "linear" || layer->op.starts_with("conv");
  if ((!is_norm && !is_product) || !has_one_reader(layer)) return nullptr;
  const int64_t axis = is_row_norm || layer->op == "linear" ? layer->rank() - 1 : 1;
  const int64_t channels = layer->shape[axis];
  if (parameter->elements() != channels || with_rank(parameter->shape, layer->rank())[axis] != channels) return nullptr;
  TermList inputs = layer->inputs;
  if (is_product) {
    if (is_factor || inputs.size() > 2) return nullptr;
    return inferred(layer->op, {inputs[0], inputs[1], reshape(parameter, {channels})}, layer->keys.with("bias", true));
  }
  const bool is_shifted = inputs.size() > 2 && uniform_value(inputs[2]) != 0;
  if (is_shifted || (is_factor ? uniform_value(inputs[1]) != 1 : inputs.size() < 3)) return nullptr;
  inputs[is_factor ? 1 : 2] = reshape(parameter, {channels});
  return inferred(layer->op, inputs, layer->keys);
}

/// A bias after a product, or a scale or shift after a norm.
Term* as_layer_with_parameter(Term* term) {
  for (int side = 0; (term->is(Function::add) || term->is(Function::mul)) && side < 2; ++side) {
    Term* const layer = term->inputs[side];
    Term* const parameter = term->inputs[1 - side];
    if (layer->shape != term->shape || (!parameter->is_constant() && parameter->op != "input")) continue;
    if (Term* whole = with_parameter(layer, parameter, term->is(Function::mul))) return whole;
  }
  return nullptr;
}

/// A product reads a transposed factor where it lies.
Term* as_transposing_product(Term* term) {
  if (term->op != "matmul") return nullptr;
  TermList factors = term->inputs;
  Params keys = term->keys;
  for (const int side : {0, 1}) {
    Term*& factor = factors[side];
    const int64_t rank = factor->rank();
    if (factor->op != "permute" ||
        factor->keys.integers("axes") != joined(axis_range(0, rank - 2), {rank - 1, rank - 2}))
      continue;
    factor = factor->inputs[0];
    keys = keys.with(side == 0 ? "transpose_a" : "transpose_b", true);
  }
  return factors == term->inputs ? nullptr : inferred("matmul", factors, keys);
}

void rewrite(const TermList& outputs, std::initializer_list<Term* (*)(Term*)> rules) {
  for (Term* term : live_terms(outputs)) {
    for (const auto rule : rules) {
      if (term->is_constant()) break;
      term->all->current_name = term->name;
      const Term* replacement = rule(term);
      if (replacement == nullptr) continue;
      // A layer that takes in its bias or scale keeps its own name.
      const bool is_second = rule == as_layer_with_parameter && term->inputs[1]->op == replacement->op;
      std::string name = rule == as_layer_with_parameter ? term->inputs[is_second]->name : term->name;
      const int readers = term->readers;
      *term = *replacement;
      term->name = std::move(name);
      term->readers = readers;
    }
  }
}

}  // namespace

std::optional<Scaled> as_scaled(Term* term) {
  const bool divides = term->is(Function::div);
  for (int side = divides; (divides || term->is(Function::mul)) && side < 2; ++side) {
    const std::optional<double> number = uniform_value(term->inputs[side]);
    if (number && term->inputs[1 - side]->shape == term->shape)
      return Scaled{term->inputs[1 - side], divides ? 1 / *number : *number};
  }
  return std::nullopt;
}

void recognise_patterns(const TermList& outputs) {
  rewrite(outputs, {as_activation, as_norm, as_group_norm, as_layer_with_parameter, as_attention});
  rewrite(outputs, {as_transposing_product});
}

}  // namespace tbench::onnx
