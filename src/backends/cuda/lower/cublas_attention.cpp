// Attention as matrix products around a generated softmax, for what cuDNN has no engine for. The query heads that share
// a kv head count as one long sequence, which also sums their gradients.
#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

class UnfusedAttention {
 public:
  UnfusedAttention(Lowering& lowering, const Node& node)
      : lowering_(lowering),
        node_(node),
        sizes_(attention_of(lowering.graph, node)),
        shape_{sizes_.batch, sizes_.heads, sizes_.seq, sizes_.kv_seq},
        q_(input(0)),
        k_(input(1)),
        v_(input(2)),
        scores_(per_score(DType::f32)),
        p_(per_score(q_.dtype)) {}

  bool forward() {
    if (!multiply(q_, transposed(k_), scores_, sizes_.scale)) return false;
    lowering_.compute(softmax("softmax"));
    return multiply(p_, v_, output(0));
  }

  bool backward() {
    const View dy = input(4);
    const View dp = per_score(DType::f32);
    const View ds = per_score(q_.dtype);
    if (!multiply(q_, transposed(k_), scores_, sizes_.scale) || !multiply(dy, transposed(v_), dp)) return false;
    Computation gradient = softmax("softmax_backward");
    gradient.inputs.push_back({"dp", by_head(dp)});
    gradient.inputs.push_back({"dot", dots()});
    gradient.sweeps.back().elements.push_back({"ds", "p * (dp - dot)", by_head(ds)});
    if (node_.outputs.size() > 3)
      gradient.sweeps.back().elements.push_back({"dmask", "ds", lowering_.output(node_, 3)});
    lowering_.compute(gradient);
    return multiply(ds, k_, output(0), sizes_.scale) && multiply(transposed(ds), q_, output(1), sizes_.scale) &&
           multiply(transposed(p_), dy, output(2));
  }

 private:
  static View transposed(const View& matrices) { return permuted(matrices, {0, 2, 1}); }

  Shape by_kv_head(const Shape& shape) const {
    return {sizes_.batch * sizes_.kv_heads, shape[1] / sizes_.kv_heads * shape[2], shape[3]};
  }
  View by_head(const View& matrices) const { return reshaped(matrices, shape_).value(); }
  View per_score(DType dtype) { return lowering_.scratch(dtype, by_kv_head(shape_)); }

  View input(size_t index) {
    const View view = lowering_.input(node_, index);
    return lowering_.row_major(view, by_kv_head(view.shape));
  }
  View output(size_t index) {
    const View view = lowering_.output(node_, index);
    return lowering_.row_major_output(view, by_kv_head(view.shape));
  }

  bool multiply(const View& a, const View& b, const View& d, double scale = 1) {
    return lowering_.add(lowering_.device.cublas.plan({a, b, d, static_cast<float>(scale)}));
  }

  Computation softmax(const std::string& label) const {
    Computation computation{label, shape_, without_axis(shape_, 3), {{"score", by_head(scores_)}}};
    Formula x{"x", "score"};
    if (!sizes_.mask.empty()) {
      const View mask = reshaped(lowering_.view(node_.inputs.back()), sizes_.mask).value();
      computation.inputs.push_back({"mask", mask});
      x.expression = is_float(mask.dtype) ? "score + mask" : "score - (mask != 0.F ? 0.F : infinity())";
    }
    if (sizes_.causal) {
      x.expression =
          fmt::format("key <= query + {} ? {} : -infinity()", literal(sizes_.kv_seq - sizes_.seq), x.expression);
      computation.inputs.push_back({"query", positions(shape_, 2)});
      computation.inputs.push_back({"key", positions(shape_, 3)});
    }
    // A query that sees no key gives 0.
    computation.sweeps = {{{x}, {{"largest", "x", "Max"}}, {{"top", "largest == -infinity() ? 0.F : largest"}}},
                          {{x}, {{"sum", "expf(x - top)"}}, {{"inverse", "sum == 0.F ? 0.F : 1.F / sum"}}},
                          {{x, {"p", "expf(x - top) * inverse", by_head(p_)}}}};
    return computation;
  }

  /// For each query, the product of y and dy.
  View dots() {
    const View y = lowering_.input(node_, 3);
    View result = lowering_.scratch(DType::f32, without_axis(shape_, 3));
    lowering_.compute({"sum",
                       y.shape,
                       result.shape,
                       {{"y", y}, {"dy", lowering_.input(node_, 4)}},
                       {{.totals = {{"sum", "y * dy"}}, .results = {{"dot", "sum", result}}}}});
    return result;
  }

  Lowering& lowering_;
  const Node& node_;
  Attention sizes_;
  Shape shape_;  ///< of the scores
  View q_, k_, v_, scores_, p_;
};

}  // namespace

bool cublas_attention(Lowering& lowering, const Task& task) {
  return UnfusedAttention(lowering, lowering.main(task)).forward();
}

bool cublas_attention_backward(Lowering& lowering, const Task& task) {
  return UnfusedAttention(lowering, lowering.main(task)).backward();
}

}  // namespace tbench::cuda
