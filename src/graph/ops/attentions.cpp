#include <algorithm>
#include <array>

#include "graph/geometry.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/sum.hpp"

namespace tbench::ops {
namespace {

/// One query at a time. Queries are numbered through batch, heads and seq, and keys through batch, kv_heads and kv_seq.
struct QueryRow {
  explicit QueryRow(const ReferenceCall& call)
      : sizes(attention_of(call.graph, call.node)),
        precision(call.precision),
        q(call.inputs[0]->all()),
        k(call.inputs[1]->all()),
        v(call.inputs[2]->all()) {}

  int64_t queries_per_kv_head() const { return sizes.heads / sizes.kv_heads * sizes.seq; }

  void move_to(int64_t next) {
    if (next == query) return;
    query = next;
    first_key = query / queries_per_kv_head() * sizes.kv_seq;
    probabilities.resize(sizes.visible_keys(query % sizes.seq));
    relative_error = 0;
    for (size_t key = 0; key < probabilities.size(); ++key) {
      Sum score;
      score.add_products(q, query * sizes.head_dim, k, (first_key + key) * sizes.head_dim, sizes.head_dim);
      const Estimate scaled = score.estimate(precision, sizes.scale());
      probabilities[key] = scaled.value;
      relative_error = std::max(relative_error, scaled.error);
    }
    const double largest = std::ranges::max(probabilities);
    double total = 0;
    for (double& p : probabilities) total += p = std::exp(p - largest);
    for (double& p : probabilities) p /= total;
  }

  Attention sizes;
  Precision precision;
  Values q, k, v;
  int64_t query = -1;
  int64_t first_key = 0;
  std::vector<double> probabilities;
  double relative_error = 0;  ///< of each probability, from the error of the scores
};

Evaluator attention_reference(const ReferenceCall& call) {
  return [row = QueryRow(call)](int, int64_t index) mutable {
    const int64_t width = row.sizes.head_dim;
    row.move_to(index / width);
    Sum sum;
    for (size_t key = 0; key < row.probabilities.size(); ++key) {
      sum.add(row.probabilities[key] * row.v[(row.first_key + key) * width + index % width]);
    }
    return Estimate{sum.value, sum.estimate(row.precision).error + row.relative_error * std::sqrt(sum.squares)};
  };
}

/// Computes all three gradients for one kv head at a time, since each of dk and dv needs every query of the head.
class AttentionGradients {
 public:
  explicit AttentionGradients(const ReferenceCall& call)
      : row_(call), y_(call.inputs[3]->all()), dy_(call.inputs[4]->all()) {}

  Estimate operator()(int output, int64_t index) {
    const int64_t size = (output == 0 ? row_.queries_per_kv_head() : row_.sizes.kv_seq) * row_.sizes.head_dim;
    if (index / size != kv_head_) compute(index / size);
    const Sum& sum = sums_[output][index % size];
    return {sum.value, sum.estimate(row_.precision).error + relative_error_ * std::sqrt(sum.squares)};
  }

 private:
  void compute(int64_t kv_head) {
    kv_head_ = kv_head;
    relative_error_ = 0;
    const int64_t queries = row_.queries_per_kv_head();
    sums_[0].assign(queries * row_.sizes.head_dim, {});
    sums_[1].assign(row_.sizes.kv_seq * row_.sizes.head_dim, {});
    sums_[2] = sums_[1];
    for (int64_t query = 0; query < queries; ++query) {
      row_.move_to(kv_head * queries + query);
      relative_error_ = std::max(relative_error_, row_.relative_error);
      add_query(&sums_[0][query * row_.sizes.head_dim]);
    }
  }

  void add_query(Sum* dq) {
    const int64_t width = row_.sizes.head_dim;
    const int64_t query = row_.query * width;
    Sum expected;
    expected.add_products(dy_, query, y_, query, width);
    for (size_t key = 0; key < row_.probabilities.size(); ++key) {
      const int64_t stored = (row_.first_key + key) * width;
      const double p = row_.probabilities[key];
      Sum dp;
      dp.add_products(dy_, query, row_.v, stored, width);
      const double ds = p * (dp.value - expected.value) * row_.sizes.scale();
      // The two dot products can cancel, so the errors follow their sizes and not that of ds.
      const double size = p * (dp.magnitude() + expected.magnitude()) * row_.sizes.scale() / 2;
      for (int64_t i = 0; i < width; ++i) {
        add_sized(dq[i], ds, size, row_.k[stored + i]);
        add_sized(sums_[1][key * width + i], ds, size, row_.q[query + i]);
        sums_[2][key * width + i].add(p * dy_[query + i]);
      }
    }
  }

  static void add_sized(Sum& sum, double term, double size, double factor) {
    sum.value += term * factor;
    sum.squares += size * size * factor * factor;
    ++sum.terms;
  }

  QueryRow row_;
  Values y_, dy_;
  int64_t kv_head_ = -1;
  double relative_error_ = 0;
  std::array<std::vector<Sum>, 3> sums_;
};

Tensors case_inputs(const Params& params) {
  const auto shape = [&](const char* heads, const char* seq) {
    return Shape{params.integer("batch"), params.integer(heads), params.integer(seq), params.integer("head_dim")};
  };
  // Scores of this size make the softmax far from uniform, so that a check sees a wrong scale or mask.
  return {{.name = "q", .shape = shape("heads", "seq"), .fill = {-2, 2}},
          {.name = "k", .shape = shape("kv_heads", "kv_seq"), .fill = {-2, 2}},
          {"v", shape("kv_heads", "kv_seq")}};
}

/// The cost of `products` matrix products over the unmasked scores.
auto flops_of_products(double products) {
  return [=](const Graph& graph, const Node& node) {
    const Attention sizes = attention_of(graph, node);
    const double scores = (sizes.visible_keys(0) + sizes.kv_seq) / 2.0 * sizes.seq;
    return products * 2 * scores * sizes.head_dim * sizes.batch * sizes.heads;
  };
}

Tensors attention_output(const Graph& graph, const Node& node) {
  attention_of(graph, node);  // refuses inputs that don't fit
  return like_input(graph, node);
}

void attention_gradient(GradientBuilder& g) {
  g.give_all(
      g.add("attention_backward", {g.node.inputs[0], g.node.inputs[1], g.node.inputs[2], g.node.outputs[0], g.dy}));
}

}  // namespace

std::vector<Op> attentions() {
  return {
      {.name = "attention",
       .help = "Scaled dot-product attention over q, k and v, each batch x heads x seq x head_dim",
       .shape_keys = {{"batch", KeyType::count, "1", "Sequences"},
                      {"heads", KeyType::count, "", "Query heads"},
                      {"seq", KeyType::count, "", "Queries"},
                      {"head_dim", KeyType::count, "", "Size of each head"},
                      {"kv_seq", KeyType::count, "", "Keys and values", "seq"},
                      {"kv_heads", KeyType::count, "", "Key and value heads", "heads"}},
       .keys = {{"causal", KeyType::flag, "false", "Mask the future, aligned to the last key"}},
       .activations = 3,
       .case_inputs = case_inputs,
       .outputs = attention_output,
       .flops = flops_of_products(2),
       .reference = attention_reference,
       .terms = [](const Graph& graph, const Node& node) { return 4 * attention_of(graph, node).kv_seq; },
       .slabs = [](const Graph& graph, const Node& node) { return split_at(graph.output(node).shape, 3).outer; },
       .gradient = attention_gradient},
      {.name = "attention_backward",
       .outputs = gradients_of(0, 3),
       .flops = flops_of_products(4),  // the scores that a kernel computes again are not counted
       .reference = [](const ReferenceCall& call) -> Evaluator { return AttentionGradients(call); },
       .terms = [](const Graph& graph, const Node& node) { return 8 * attention_of(graph, node).kv_seq; },
       .slabs = [](const Graph& graph, const Node& node) { return split_at(graph.input(node, 1).shape, 2).outer; }},
  };
}

}  // namespace tbench::ops
