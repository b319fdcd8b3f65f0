// softmax and cross_entropy.
#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "graph/geometry.hpp"
#include "graph/reference/ops.hpp"
#include "graph/reference/sum.hpp"

namespace tbench::ops {
namespace {

/// The lines of a tensor that run along the node's axis.
struct Lines {
  explicit Lines(const ReferenceCall& call) : split(split_at(call.input_shape(0), axis_of(call.graph, call.node))) {}

  int64_t count() const { return split.outer * split.inner; }
  int64_t line_of(int64_t index) const {
    return index / (split.length * split.inner) * split.inner + index % split.inner;
  }
  int64_t index_of(int64_t line, int64_t position) const {
    return (line / split.inner * split.length + position) * split.inner + line % split.inner;
  }

  /// The team's threads share the lines. Each gets room for one.
  void for_each(const auto& visit) const {
    in_parallel(count(), count() * split.length, [&](int64_t first, int64_t end) {
      std::vector<double> room(split.length);
      for (int64_t line = first; line < end; ++line) visit(line, std::span(room));
    });
  }

  AxisSplit split;
};

/// What the exponentials of a line are divided by.
struct Normaliser {
  double largest;
  double total;  ///< of the exponentials, after `largest` is taken off
  double error;  ///< relative, of the total

  /// The error of the exponent, which grows with its size, becomes a relative error of the result.
  Estimate probability(double x, const Precision& precision) const {
    const double value = std::exp(x - largest) / total;
    if (!(value > 0)) return {value, 0};
    const double of_exponent =
        (precision.accumulation + precision.of_first_input) * (std::fabs(x) + std::fabs(largest));
    return {value, value * (error + of_exponent)};
  }
};

std::vector<Normaliser> normalisers_of(const Lines& lines, const Values& x, const Precision& precision) {
  std::vector<Normaliser> all(lines.count());
  lines.for_each([&](int64_t index, std::span<double> line) {
    Walk{lines.index_of(index, 0), lines.split.length, lines.split.inner}.gather(x, 0, line);
    const double largest = std::ranges::max(line);
    for (double& value : line) value = std::exp(value - largest);
    const Sum sum = sum_of({.doubles = line.data()}, {0, lines.split.length});
    // Beside one likely class, a long tail is too small for f32 to add, and is lost to the last term.
    double lost = 0;
    for (const double value : line) lost += value < precision.accumulation / 2 * sum.value ? value : 0;
    all[index] = {largest, sum.value,
                  precision.of_sum(sum.terms) + sum.drift(precision) + lost / sum.value +
                      precision.accumulation * std::log(sum.value)};
  });
  return all;
}

/// For each line, the index of its true class; none where its label is ignored.
std::vector<std::optional<int64_t>> true_classes(const ReferenceCall& call, const Lines& lines) {
  std::vector<std::optional<int64_t>> indices(lines.count());
  for (int64_t line = 0; line < lines.count(); ++line) {
    const double label = call.inputs[1]->at(line).value;
    if (label == kIgnoredLabel) continue;
    if (!(label >= 0 && label < lines.split.length)) {
      throw Error("the label {} of {} is not among its {} classes", label, call.node.name, lines.split.length);
    }
    indices[line] = lines.index_of(line, static_cast<int64_t>(label));
  }
  return indices;
}

double counted_lines(const std::vector<std::optional<int64_t>>& classes) {
  return std::ranges::count_if(classes, [](const auto& index) { return index.has_value(); });
}

}  // namespace

Evaluator softmax_reference(const ReferenceCall& call) {
  const Lines lines(call);
  const Values x = call.inputs[0]->all();
  return element_by_element([=, normalisers = normalisers_of(lines, x, call.precision)](int, int64_t index) {
    return normalisers[lines.line_of(index)].probability(x[index], call.precision);
  });
}

Evaluator softmax_backward_reference(const ReferenceCall& call) {
  const Lines lines(call);
  std::vector<Estimate> dots(lines.count());
  lines.for_each([&](int64_t line, std::span<double> /*room*/) {
    double carried = 0;  // the squares of what the inputs' errors do
    const Sum dot = sum_of(lines.split.length, [&](int64_t first, std::span<double> terms) {
      for (size_t i = 0; i < terms.size(); ++i) {
        const int64_t index = lines.index_of(line, first + i);
        const Estimate y = call.inputs[0]->at(index);
        const Estimate dy = call.inputs[1]->at(index);
        terms[i] = y.value * dy.value;
        carried += y.error * y.error * dy.value * dy.value + y.value * y.value * dy.error * dy.error;
      }
    });
    // A row's errors have its total's in common, which moves the dot product in proportion.
    const double common = dot.squares > 0 ? std::fabs(dot.value) * std::sqrt(carried / dot.squares) : 0;
    dots[line] = {dot.value, dot.estimate(call.precision).error + std::sqrt(carried) + common};
  });
  return element_by_element([=, relative = call.precision.of_sum(lines.split.length)](int, int64_t index) {
    const Estimate y = call.inputs[0]->at(index);
    const Estimate dy = call.inputs[1]->at(index);
    const Estimate& dot = dots[lines.line_of(index)];
    const double of_difference = relative * std::fabs(dy.value) + dy.error + dot.error;
    return Estimate{y.value * (dy.value - dot.value),
                    (y.value + y.error) * of_difference + y.error * std::fabs(dy.value - dot.value)};
  });
}

Evaluator loss_reference(const ReferenceCall& call) {
  const Lines lines(call);
  const Values x = call.inputs[0]->all();
  const std::vector<Normaliser> normalisers = normalisers_of(lines, x, call.precision);
  const auto classes = true_classes(call, lines);
  double of_lines = 0;
  const Sum losses = sum_of(lines.count(), [&](int64_t first, std::span<double> terms) {
    std::ranges::fill(terms, 0);
    for (size_t i = 0; i < terms.size(); ++i) {
      if (!classes[first + i]) continue;
      const auto [largest, total, error] = normalisers[first + i];
      terms[i] = std::log(total) + (largest - x[*classes[first + i]]);
      of_lines += error + call.precision.rounding * (std::fabs(largest) + std::log(total));
    }
  });
  Estimate mean = losses.estimate(call.precision, 1 / counted_lines(classes));
  mean.error = std::isfinite(mean.value) ? mean.error + of_lines / counted_lines(classes) : 0;
  return element_by_element([mean](int, int64_t) { return mean; });
}

Evaluator loss_backward_reference(const ReferenceCall& call) {
  const Lines lines(call);
  const Values x = call.inputs[0]->all();
  const auto classes = true_classes(call, lines);
  const double factor = call.inputs[2]->at(0).value / counted_lines(classes);
  return element_by_element([=, normalisers = normalisers_of(lines, x, call.precision)](int, int64_t index) {
    const int64_t line = lines.line_of(index);
    if (!classes[line]) return Estimate{};
    const Estimate p = normalisers[line].probability(x[index], call.precision);
    const double target = index == *classes[line] ? 1 : 0;
    const double error = p.error + call.precision.rounding * target + call.precision.underflow;
    return Estimate{(p.value - target) * factor, error * std::fabs(factor)};
  });
}

}  // namespace tbench::ops
