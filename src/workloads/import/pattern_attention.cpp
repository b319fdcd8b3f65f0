// softmax(q k^T * scale + mask) v, with the scale on q, k or the scores, and with any masks.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "workloads/import/constants.hpp"
#include "workloads/import/patterns.hpp"
#include "workloads/import/primitives.hpp"

namespace tbench::onnx {
namespace {

/// Adding this to a score gives the same `f32` as putting it in the score's place.
constexpr double kHidesAnyScore = -1e30;
constexpr int kMostStepsToScores = 8;

Shape matrix_of(const Term* term) {
  return sizes_between(term->shape, std::max<int64_t>(term->rank() - 2, 0), term->rank());
}

/// Whether a term only regroups the axes before the last two.
bool regroups_batches(const Term* term) {
  return term->op == "reshape" && matrix_of(term) == matrix_of(term->inputs[0]);
}

struct Mask {
  Term* addend;
  Shape added_to;
  /// Whether it takes the place of the scores, and so of earlier masks, wherever it is not 0.
  bool replaces;
};

struct Scores {
  Term* product = nullptr;
  double scale = 1;
  /// Each is added after the scale.
  std::vector<Mask> masks;
};

std::optional<Scores> scores_in(Term* term, Scores found, int steps = 0) {
  if (!has_one_reader(term) || steps == kMostStepsToScores) return std::nullopt;
  if (term->op == "matmul") {
    found.product = term;
    return found;
  }
  if (regroups_batches(term)) return scores_in(term->inputs[0], found, steps + 1);
  if (const std::optional<Scaled> scaled = as_scaled(term)) {
    found.scale *= scaled->factor;
    return scores_in(scaled->term, found, steps + 1);
  }
  const bool selects = term->is(Function::where);
  for (int side = 0; (selects || term->is(Function::add)) && side < 2; ++side) {
    Term* const inner = term->inputs[selects + side];
    Term* mask = term->inputs[selects + 1 - side];
    if (inner->shape != term->shape || (selects && !(uniform_value(mask).value_or(0) <= kHidesAnyScore))) continue;
    std::optional<Scores> scores = scores_in(inner, found, steps + 1);
    if (!scores) continue;
    if (selects) mask = compute(side == 0 ? "where(a, 0, b)" : "where(a, b, 0)", {term->inputs[0], mask});
    scores->masks.push_back(
        {found.scale == 1 ? mask : compute(Function::mul, {mask, found.scale}), term->shape, selects});
    return scores;
  }
  return std::nullopt;
}

/// A factor of the scores without its scale, which goes into `scale`, and without any regrouping.
Term* unscaled(Term* term, double& scale) {
  while (true) {
    if (const std::optional<Scaled> scaled = as_scaled(term)) {
      scale *= scaled->factor;
      term = scaled->term;
    } else if (regroups_batches(term)) {
      term = term->inputs[0];
    } else {
      return term;
    }
  }
}

/// The softmax that gives a product's first factor. PyTorch puts 0 where a query sees no key, as `attention` does.
Term* softmax_behind(Term* weights) {
  if (regroups_batches(weights) && has_one_reader(weights)) weights = weights->inputs[0];
  if (!has_one_reader(weights)) return nullptr;
  if (weights->is(Function::where) && uniform_value(weights->inputs[1]) == 0) {
    const Term* test = weights->inputs[0];
    weights = weights->inputs[2];
    if (!test->is(Function::ne) || test->inputs != TermList{weights, weights} || weights->readers != 3) return nullptr;
  }
  return weights->op == "softmax" && weights->keys.integer("axis") == weights->rank() - 1 ? weights : nullptr;
}

/// As batch x heads x rows x columns.
Shape with_four_axes(const Shape& shape) {
  const auto rank = std::ssize(shape);
  if (rank <= 4) return with_rank(shape, 4);
  return joined({element_count(sizes_between(shape, 0, rank - 3))}, sizes_between(shape, rank - 3, rank));
}

/// Null where there is none.
Term* joint_mask(const Scores& scores, const Shape& shape) {
  Term* sum = nullptr;
  for (auto [mask, added_to, replaces] : scores.masks) {
    if (added_to.size() > 4 || with_four_axes(added_to) != shape) mask = reshape(broadcast(mask, added_to), shape);
    sum = sum == nullptr ? mask : compute(replaces ? "where(b != 0, b, a)" : "a + b", {sum, mask});
  }
  return sum != nullptr && sum->op == "broadcast" ? sum->inputs[0] : sum;
}

/// Whether a constant mask hides just the keys for which `hides(query, key)` holds.
bool hides_just(Term* mask, const Shape& scores, const auto& hides) {
  const Shape matrix = matrix_of(reshape(mask, with_rank(mask->shape, 4)));
  if (!mask->is_constant() || mask->elements() > 1 << 24) return false;
  const HostTensor values = evaluated(mask);
  for (int64_t first = 0; first < values.elements(); first += matrix[0] * matrix[1]) {
    for (int64_t place = 0; place < scores[2] * scores[3]; ++place) {
      const auto [query, key] = std::div(place, scores[3]);
      const double value = values[first + query % matrix[0] * matrix[1] + key % matrix[1]];
      if (hides(query, key) ? !(value <= kHidesAnyScore) : value != 0) return false;
    }
  }
  return true;
}

}  // namespace

Term* as_attention(Term* term) {
  Term* const softmax = term->op == "matmul" ? softmax_behind(term->inputs[0]) : nullptr;
  std::optional<Scores> scores = softmax != nullptr ? scores_in(softmax->inputs[0], {}) : std::nullopt;
  if (!scores) return nullptr;
  Term* const q = unscaled(scores->product->inputs[0], scores->scale);
  Term* const k = unscaled(transposed(unscaled(scores->product->inputs[1], scores->scale)), scores->scale);
  Term* const v = term->inputs[1];

  const Shape shape = with_four_axes(scores->masks.empty() ? softmax->shape : scores->masks[0].added_to);
  const Shape queries{shape[0], shape[1], shape[2], q->shape.back()};
  const Shape keys{shape[0], shape[1], shape[3], q->shape.back()};
  const bool fits = q->elements() == element_count(queries) && k->elements() == element_count(keys) &&
                    v->elements() == element_count(keys) && v->shape.back() == keys[3] &&
                    term->elements() == element_count(queries);
  if (!fits || !(scores->scale > 0) || !std::isfinite(scores->scale)) return nullptr;

  TermList inputs{reshape(q, queries), reshape(k, keys), reshape(v, keys)};
  Term* const mask = joint_mask(*scores, shape);
  const bool is_small = shape[2] * shape[3] <= 1 << 24;
  const auto is_future = [&](int64_t query, int64_t key) { return key > query + shape[3] - shape[2]; };
  const bool is_open = mask == nullptr || (is_small && hides_just(mask, shape, [](int64_t, int64_t) { return false; }));
  const bool is_causal = !is_open && is_small && shape[3] >= shape[2] && hides_just(mask, shape, is_future);
  if (!is_open && !is_causal) inputs.push_back(reshape(mask, with_rank(mask->shape, 4)));
  return reshape(inferred("attention", inputs, Params(Json{{"causal", is_causal}, {"scale", scores->scale}})),
                 term->shape);
}

}  // namespace tbench::onnx
