// Attention and its gradients, a block of queries at a time. A kernel may round the scores, the probabilities and
// their gradients to the case's dtype. Each such error is carried to the outputs as a square, by a second product.
#include <algorithm>
#include <array>
#include <cfloat>

#include "base/strided.hpp"
#include "graph/geometry.hpp"
#include "graph/reference/contraction.hpp"
#include "graph/reference/ops.hpp"
#include "graph/reference/sum.hpp"

namespace tbench::ops {
namespace {

using Doubles = std::vector<double>;

constexpr int64_t kBlockQueries = 96;

double square(double x) { return x * x; }

/// One kv head's part of a tensor whose rows are `width` long.
struct Rows {
  Rows(const Values& all, int64_t kv_head, int64_t count, int64_t width) : values(count * width), squares(values) {
    Walk{kv_head * count * width, count * width}.gather(all, 0, values);
    std::ranges::transform(values, squares.begin(), square);
    Doubles digests(count);
    for (int64_t row = 0; row < count; ++row) {
      double fourth_powers = 0;
      for (int64_t i = 0; i < width; ++i) {
        fourth_powers += square(squares[row * width + i]);
        digests[row] += values[row * width + i] * (1 + i % 7);
      }
      sizes.push_back(std::sqrt(std::sqrt(fourth_powers)));
      ordinary &= square(sizes.back()) * width < FLT_MAX;
    }
    repetition = repetition_of(digests);
    copies = 1 + square(repetition) * count;
  }

  Doubles values, squares;
  /// The product of two rows' sizes bounds the root of their dot product's squared terms.
  Doubles sizes;
  double repetition;
  double copies;         ///< of an average row; equal rows have equal errors, which add up in full
  bool ordinary = true;  ///< finite, and too small for a product to overflow
};

/// The sums for an output: its values, and the squares of its errors.
struct Totals {
  explicit Totals(int64_t elements) : values(elements), squared_errors(elements) {}
  Doubles values, squared_errors;
};

/// What a mask adds to the scores.
struct ScoreBias {
  Values values;
  Shape strides;  ///< empty without a mask
  bool hides;     ///< whether it is boolean

  /// For a row of all batch x heads x seq.
  void add_to(const Attention& sizes, int64_t row, std::span<double> scores) const {
    if (strides.empty()) return;
    const int64_t start = offset_of(row * sizes.kv_seq, {sizes.batch, sizes.heads, sizes.seq, sizes.kv_seq}, strides);
    for (size_t key = 0; key < scores.size(); ++key) {
      const double value = values[start + key * strides[3]];
      scores[key] += hides ? (value != 0 ? 0 : -INFINITY) : value;
    }
  }
};

struct Inputs {
  std::vector<Values> tensors;
  ScoreBias bias;
};

/// What the queries of one kv head share.
struct Head {
  Head(const Attention& sizes, const Inputs& inputs, int64_t kv_head)
      : q(inputs.tensors[0], kv_head, sizes.heads / sizes.kv_heads * sizes.seq, sizes.head_dim),
        k(inputs.tensors[1], kv_head, sizes.kv_seq, sizes.head_dim),
        v(inputs.tensors[2], kv_head, sizes.kv_seq, sizes.head_dim),
        bias(inputs.bias),
        first_row(kv_head * std::ssize(q.sizes)) {}

  Rows q, k, v;
  const ScoreBias& bias;
  int64_t first_row;
};

/// Some queries of one kv head against the keys that they see. Its matrices are queries x keys.
class Block {
 public:
  Block(const Attention& sizes, const Precision& precision, const Head& head, int64_t first)
      : sizes(sizes),
        precision(precision),
        first(first),
        queries(std::min(kBlockQueries, std::ssize(head.q.sizes) - first)),
        keys(sizes.visible_keys(std::min(first % sizes.seq + queries, sizes.seq) - 1)),
        probabilities(dots(head.q, head.k)),
        squared_errors(probabilities.size()) {
    for (int64_t query = 0; query < queries; ++query) take_softmax(head, query);
  }

  int64_t visible_keys(int64_t query) const { return sizes.visible_keys((first + query) % sizes.seq); }

  /// Of each query's row in `of_queries` with each key's in `of_keys`.
  Doubles dots(const Rows& of_queries, const Rows& of_keys) const {
    const int64_t width = sizes.head_dim;
    Doubles result(queries * keys);
    contract({{}, {{queries, width, 0, keys}}, {{keys, 0, width, 1}}, {{width, 1, 1}}},
             &of_queries.values[first * width], of_keys.values.data(), result.data());
    return result;
  }

  /// Adds the keys' rows to the queries', weighted by `matrix`.
  void mix_keys(const Doubles& matrix, const Doubles& of_keys, double* of_queries) const {
    const int64_t width = sizes.head_dim;
    contract({{}, {{queries, keys, 0, width}}, {{width, 0, 1, 1}}, {{keys, 1, width}}}, matrix.data(), of_keys.data(),
             of_queries);
  }

  /// The other way round.
  void mix_queries(const Doubles& matrix, const Doubles& of_queries, double* of_keys) const {
    const int64_t width = sizes.head_dim;
    contract({{}, {{keys, 1, 0, width}}, {{width, 0, 1, 1}}, {{queries, keys, width}}}, matrix.data(),
             &of_queries[first * width], of_keys);
  }

  const Attention& sizes;
  const Precision& precision;
  const int64_t first, queries, keys;
  Doubles probabilities;
  Doubles squared_errors;  ///< of each probability, apart from that of its row's total
  Doubles total_errors;    ///< relative, of each row's total

 private:
  void take_softmax(const Head& head, int64_t query) {
    const std::span row(&probabilities[query * keys], keys);
    const std::span p = row.first(visible_keys(query));
    const std::span errors(&squared_errors[query * keys], p.size());
    std::ranges::fill(row.subspan(p.size()), 0);
    const double scale = sizes.scale;
    const double of_dot = precision.of_sum(sizes.head_dim);
    const double of_terms = of_dot * scale * head.q.sizes[first + query];
    for (size_t key = 0; key < p.size(); ++key) {
      p[key] *= scale;
      errors[key] = std::sqrt(square(2 * of_dot * p[key]) + square(of_terms * head.k.sizes[key]));
    }
    head.bias.add_to(sizes, head.first_row + first + query, p);
    for (size_t key = 0; !head.bias.strides.empty() && key < p.size(); ++key)
      errors[key] = p[key] == -INFINITY ? 0 : std::hypot(errors[key], precision.rounding * p[key]);
    const size_t top = std::ranges::max_element(p) - p.begin();
    const double largest = p[top];
    if (!head.bias.strides.empty() && std::ranges::count(p, -INFINITY) == p.size()) {
      std::ranges::fill(p, 0);
      return total_errors.push_back(0);
    }
    const double top_error = errors[top];
    const bool errors_are_small = std::ranges::max(errors) < 0.25;
    double total = 0;
    double of_others = 0;
    for (size_t key = 0; key < p.size(); ++key) {
      const double exponent = p[key] - largest;
      total += p[key] = std::exp(exponent);
      // With large errors, a key that seems to have no weight can take all of it.
      errors[key] = errors_are_small ? p[key] * errors[key] * (1 + errors[key])
                                     : std::exp(exponent + errors[key] + top_error) - p[key];
      of_others += key != top ? errors[key] : 0;
    }
    errors[top] = std::min(errors[top], 2 * of_others + 2 * top_error * (total - 1));  // it loses only what they gain
    const double of_sum = 2 * precision.of_sum(p.size());
    double of_total = 0;
    for (size_t key = 0; key < p.size(); ++key) {
      p[key] /= total;
      const double by_score = square(std::min(errors[key] / total, 1.0));
      of_total += by_score;
      errors[key] = by_score + square(of_sum * p[key] + precision.underflow);
    }
    const double drift = precision.accumulation / 2 * p.size() * std::max(head.k.repetition, head.v.repetition);
    total_errors.push_back(std::sqrt(of_total * head.k.copies) + of_sum + drift);
  }
};

/// Stores `values.size()` estimates. `relative(place)` is an error in proportion to the value.
void store(const Totals& totals, double copies, bool ordinary, const auto& relative, Estimate* to) {
  for (size_t place = 0; place < totals.values.size(); ++place) {
    const double value = totals.values[place];
    const double error = std::sqrt(totals.squared_errors[place] * copies + square(relative(place) * value));
    to[place] = {value, ordinary ? error : kOpen};  // a kernel may multiply what the mask hides by 0, or skip it
  }
}

class HeadGradients {
 public:
  HeadGradients(const Attention& sizes, const Precision& precision, const Inputs& inputs, int64_t kv_head)
      : sizes_(sizes),
        precision_(precision),
        head_(sizes, inputs, kv_head),
        y_(inputs.tensors[3], kv_head, head_.q.sizes.size(), sizes.head_dim),
        dy_(inputs.tensors[4], kv_head, head_.q.sizes.size(), sizes.head_dim),
        ordinary_(head_.q.ordinary && head_.k.ordinary && head_.v.ordinary && y_.ordinary && dy_.ordinary),
        dk_(head_.k.values.size()),
        dv_(dk_) {}

  /// `dscores` may be null.
  void compute(Estimate* dq, Estimate* dk, Estimate* dv, Estimate* dscores) {
    const int64_t queries = head_.q.sizes.size();
    // No block writes those of the keys that all of its queries are too early for.
    if (dscores != nullptr) std::fill_n(dscores, queries * sizes_.kv_seq, Estimate{0, ordinary_ ? 0 : kOpen});
    for (int64_t first = 0; first < queries; first += kBlockQueries)
      add_block(Block(sizes_, precision_, head_, first), dq + first * sizes_.head_dim, dscores);
    const double drift = precision_.accumulation / 2 * queries * std::max(head_.q.repetition, dy_.repetition);
    const auto relative = [&](int64_t) { return 2 * precision_.of_sum(queries) + drift; };
    store(dk_, head_.q.copies, ordinary_, relative, dk);
    store(dv_, head_.q.copies, ordinary_, relative, dv);
  }

 private:
  void add_block(Block block, Estimate* dq, Estimate* dscores) {
    const int64_t width = sizes_.head_dim;
    Doubles ds = block.dots(dy_, head_.v);
    Doubles ds_errors(ds.size());
    Doubles mean_errors(block.queries);
    for (int64_t query = 0; query < block.queries; ++query)
      mean_errors[query] = take_score_gradients(block, query, &ds[query * block.keys], &ds_errors[query * block.keys]);
    for (int64_t place = 0; dscores != nullptr && place < std::ssize(ds); ++place) {
      dscores[(block.first + place / block.keys) * sizes_.kv_seq + place % block.keys] = {
          ds[place] / sizes_.scale, ordinary_ ? 2 * std::sqrt(ds_errors[place]) / sizes_.scale : kOpen};
    }
    block.mix_queries(block.probabilities, dy_.values, dv_.values.data());
    block.mix_queries(block.squared_errors, dy_.squares, dv_.squared_errors.data());
    block.mix_queries(ds, head_.q.values, dk_.values.data());
    block.mix_queries(ds_errors, head_.q.squares, dk_.squared_errors.data());

    Totals totals(block.queries * width);
    block.mix_keys(ds, head_.k.values, totals.values.data());
    block.mix_keys(ds_errors, head_.k.squares, totals.squared_errors.data());
    // The error of a row's mean is the same for all of its keys.
    Doubles mean_keys(totals.values.size());
    block.mix_keys(block.probabilities, head_.k.values, mean_keys.data());
    for (size_t place = 0; place < mean_keys.size(); ++place)
      totals.squared_errors[place] += square(mean_errors[place / width] * mean_keys[place]) / head_.k.copies;
    store(totals, head_.k.copies, ordinary_, [&](int64_t place) { return block.total_errors[place / width]; }, dq);
  }

  /// Turns a row of dp = dy . v into ds = p (dp - mean) scale, and returns the error of mean * scale.
  double take_score_gradients(Block& block, int64_t query, double* ds, double* squared_errors) const {
    const int64_t row = block.first + query;
    const int64_t keys = block.visible_keys(query);
    const double* p = &block.probabilities[query * block.keys];
    double* p_errors = &block.squared_errors[query * block.keys];
    const double scale = sizes_.scale;
    const double of_dot = precision_.of_sum(sizes_.head_dim);
    Sum mean;
    for (int64_t i = row * sizes_.head_dim; i < (row + 1) * sizes_.head_dim; ++i)
      mean.add(dy_.values[i] * y_.values[i]);
    // A kernel may take the mean from y or from its own probabilities.
    double from_probabilities = 0;
    double by_probabilities = 0;
    for (int64_t key = 0; key < keys; ++key) {
      from_probabilities += p[key] * ds[key];
      by_probabilities += p_errors[key] * square(ds[key] - mean.value);
    }
    const double mean_error = of_dot * mean.magnitude() + std::fabs(from_probabilities - mean.value) +
                              std::sqrt(by_probabilities * head_.k.copies) +
                              block.total_errors[query] * std::fabs(mean.value) / 2;
    for (int64_t key = 0; key < keys; ++key) {
      const double dp_error = of_dot * (std::fabs(ds[key]) + dy_.sizes[row] * head_.v.sizes[key]);
      const double difference = ds[key] - mean.value;
      p_errors[key] += square(p[key] * block.total_errors[query]);
      ds[key] = p[key] * difference * scale;
      squared_errors[key] =
          square(scale) * (p_errors[key] * square(difference) +
                           (square(p[key]) + p_errors[key]) * (square(dp_error) + square(mean_error))) +
          square(precision_.underflow);
    }
    std::fill(ds + keys, ds + block.keys, 0);
    return mean_error * scale;
  }

  const Attention& sizes_;
  const Precision& precision_;
  Head head_;
  Rows y_, dy_;
  bool ordinary_;
  Totals dk_, dv_;
};

using Outputs = std::vector<std::vector<Estimate>>;

/// Calls `compute(inputs, kv_head, outputs)` for each kv head on the OpenMP team, with that head's part of each output.
Evaluator head_by_head(const ReferenceCall& call, const Attention& sizes, const auto& compute) {
  Inputs inputs{std::vector<Values>(call.inputs.size())};
  std::ranges::transform(call.inputs, inputs.tensors.begin(), &Operand::all);
  if (!sizes.mask.empty()) {
    inputs.bias = {inputs.tensors.back(), broadcast_strides(sizes.mask),
                   !is_float(call.graph.tensors[call.node.inputs.back()].dtype)};
  }
  Outputs outputs(call.node.outputs.size());
  for (size_t output = 0; output < outputs.size(); ++output)
    outputs[output].resize(element_count(call.output_shape(output)));
  const int64_t kv_heads = sizes.batch * sizes.kv_heads;
#pragma omp parallel for schedule(dynamic) if (kv_heads > 1)
  for (int64_t kv_head = 0; kv_head < kv_heads; ++kv_head) {
    std::array<Estimate*, 4> parts{};
    for (size_t output = 0; output < outputs.size(); ++output)
      parts[output] = &outputs[output][outputs[output].size() / kv_heads * kv_head];
    compute(inputs, kv_head, parts);
  }
  return element_by_element([all = std::move(outputs)](int output, int64_t index) { return all[output][index]; });
}

}  // namespace

Evaluator attention_reference(const ReferenceCall& call) {
  const Attention sizes = attention_of(call.graph, call.node);
  return head_by_head(call, sizes, [&](const Inputs& inputs, int64_t kv_head, std::span<Estimate*> y) {
    const Head head(sizes, inputs, kv_head);
    for (int64_t first = 0; first < std::ssize(head.q.sizes); first += kBlockQueries) {
      const Block block(sizes, call.precision, head, first);
      Totals totals(block.queries * sizes.head_dim);
      block.mix_keys(block.probabilities, head.v.values, totals.values.data());
      block.mix_keys(block.squared_errors, head.v.squares, totals.squared_errors.data());
      const auto relative = [&](int64_t place) { return block.total_errors[place / sizes.head_dim]; };
      store(totals, head.k.copies, head.q.ordinary && head.k.ordinary && head.v.ordinary, relative,
            y[0] + first * sizes.head_dim);
    }
  });
}

Evaluator attention_backward_reference(const ReferenceCall& call) {
  const Attention sizes = attention_of(call.graph, call.node);
  return head_by_head(call, sizes, [&](const Inputs& inputs, int64_t kv_head, std::span<Estimate*> outputs) {
    HeadGradients(sizes, call.precision, inputs, kv_head).compute(outputs[0], outputs[1], outputs[2], outputs[3]);
  });
}

}  // namespace tbench::ops
