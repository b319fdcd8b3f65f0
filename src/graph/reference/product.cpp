#include "graph/reference/product.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <utility>

#include "base/vectors.hpp"
#include "graph/reference/sum.hpp"

namespace tbench {
namespace {

/// What a product's output starts from.
struct Bias {
  std::optional<Values> values;
  AxisSplit split;

  double at(int64_t index) const { return values ? (*values)[index / split.inner % split.length] : 0; }
};

/// One element at a time, term by term.
class ExactProduct {
 public:
  ExactProduct(const Precision& precision, Factor a, Factor b, std::vector<Contraction> parts, Bias bias)
      : precision_(precision), a_(std::move(a)), b_(std::move(b)), parts_(std::move(parts)), bias_(std::move(bias)) {
    for (const Contraction& part : parts_) {
      Loops& loops = result_loops_.emplace_back();
      for (const Loops* some : {&part.batch, &part.rows, &part.columns})
        std::ranges::copy_if(*some, std::back_inserter(loops), [](const Loop& loop) { return loop.size > 1; });
      std::ranges::sort(loops, std::greater(), &Loop::c);
    }
  }

  Estimate operator()(int /*output*/, int64_t index) const {
    for (size_t part = 0; part < parts_.size(); ++part) {
      if (const auto start = start_of(part, index)) return add_up(parts_[part].depth, *start, bias_.at(index));
    }
    return {};
  }

 private:
  /// Where the factors of an element begin, if it belongs to this part.
  std::optional<Loop> start_of(size_t part, int64_t index) const {
    Loop start = parts_[part].start;
    index -= start.c;
    for (const Loop& loop : result_loops_[part]) {
      const int64_t trip = index / loop.c;
      if (index < 0 || trip >= loop.size) return std::nullopt;
      index -= trip * loop.c;
      start.a += trip * loop.a;
      start.b += trip * loop.b;
    }
    return index == 0 ? std::optional(start) : std::nullopt;
  }

  Estimate add_up(const Loops& depth, const Loop& start, double bias) const {
    double subnormal = 0;  // matrix units read such a factor as 0
    Sum sum = sum_of(trips_of(depth), [&](int64_t first, std::span<double> terms) {
      std::array<int64_t, Sum::kBlock> in_a, in_b;
      offsets_of(depth, &Loop::a, first, std::span(in_a).first(terms.size()));
      offsets_of(depth, &Loop::b, first, std::span(in_b).first(terms.size()));
      for (size_t i = 0; i < terms.size(); ++i) {
        const double a = a_.values[start.a + in_a[i]];
        const double b = b_.values[start.b + in_b[i]];
        terms[i] = a * b;
        if (std::min(std::fabs(a), std::fabs(b)) < FLT_MIN) subnormal += std::fabs(terms[i]);
      }
    });
    if (bias_.values) sum.add(bias);
    if (std::isnan(sum.value) && (a_.padded || b_.padded)) return {NAN, kOpen};
    const Estimate estimate = sum.estimate(precision_);
    return {estimate.value, estimate.error + (std::isfinite(subnormal) ? subnormal : 0)};
  }

  Precision precision_;
  Factor a_, b_;
  std::vector<Contraction> parts_;
  std::vector<Loops> result_loops_;  ///< of each part, by falling stride
  Bias bias_;
};

/// All elements at once in f32, about as fast as a library. Only some terms count towards an element's error, and no
/// drift does, so whatever passes this screen would pass in float64.
class ScreenedProduct {
 public:
  ScreenedProduct(const ReferenceCall& call, const Factor& a, const Factor& b, const std::vector<Contraction>& parts,
                  const Bias& bias)
      : values_(element_count(call.output_shape())), squares_(values_.size()), padded_(a.padded || b.padded) {
    std::vector<float> narrow_a, narrow_b;
    const auto floats_of = [](const Factor& factor, std::vector<float>& narrow) {
      if (factor.values.floats != nullptr) return factor.values.floats;
      narrow.assign(factor.values.doubles, factor.values.doubles + factor.elements);
      return std::as_const(narrow).data();
    };
    const float* left = floats_of(a, narrow_a);
    const float* right = floats_of(b, narrow_b);
    int64_t fewest_terms = INT64_MAX;
    for (const Contraction& part : parts) {
      contract(part, left, right, values_.data(), squares_.data());
      fewest_terms = std::min(fewest_terms, trips_of(part.depth));
    }
    relative_error_ = call.precision.of_sum(parts.empty() ? 0 : fewest_terms);
    for (int64_t run = 0; bias.values && run < bias.split.outer * bias.split.length; ++run) {
      const float term = (*bias.values)[run % bias.split.length];
      for (int64_t index = run * bias.split.inner; index < (run + 1) * bias.split.inner; ++index) {
        values_[index] += term;
        squares_[index] += term * term;
      }
    }
  }

  void operator()(int /*output*/, const Stretch& stretch) const {
    with_widest_vectors([=, values = &values_[stretch.first], squares = &squares_[stretch.first],
                         relative = relative_error_, of_nan = padded_ ? kOpen : 0](auto) {
      for (int64_t i = 0; i < stretch.count; ++i) {
        const double value = values[i];
        const float size = std::sqrt(squares[i] <= FLT_MAX ? squares[i] : 0);
        const double error = relative * (std::fabs(value) + 2 * size);
        stretch.set(i, {value, std::fabs(value) <= FLT_MAX ? error : (std::isnan(value) ? of_nan : 0)});
      }
    });
  }

 private:
  std::vector<float> values_, squares_;
  double relative_error_;
  bool padded_;
};

}  // namespace

Factor factor_of(const ReferenceCall& call, size_t input) {
  return {call.inputs[input]->all(), element_count(call.input_shape(input))};
}

Evaluator product_reference(const ReferenceCall& call, const Factor& a, const Factor& b, std::vector<Contraction> parts,
                            std::optional<int64_t> bias_axis) {
  Bias bias;
  if (bias_axis && call.inputs.size() > 2) bias = {call.inputs[2]->all(), split_at(call.output_shape(), *bias_axis)};
  if (call.screening) return ScreenedProduct(call, a, b, parts, bias);
  return element_by_element(ExactProduct(call.precision, a, b, std::move(parts), bias));
}

Evaluator with_bias_gradient(const ReferenceCall& call, Evaluator weight, const AxisSplit& split) {
  const Evaluator bias = element_by_element([=, dy = call.inputs[1]->all()](int, int64_t index) {
    return sum_of(dy, walk_across(split, index)).estimate(call.precision);
  });
  return [bias, weight = std::move(weight)](int output, const Stretch& stretch) {
    (output == 0 ? weight : bias)(0, stretch);
  };
}

}  // namespace tbench
