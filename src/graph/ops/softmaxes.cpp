// softmax and cross_entropy.
#include <algorithm>

#include "base/error.hpp"
#include "graph/geometry.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/sum.hpp"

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

  AxisSplit split;
};

/// For each line, the logarithm of the sum of its exponentials.
std::vector<double> log_sums(const Lines& lines, const Values& x) {
  std::vector<double> all(lines.count());
  for (int64_t line = 0; line < lines.count(); ++line) {
    const int64_t first = lines.index_of(line, 0);
    double largest = x[first];
    for (int64_t i = 1; i < lines.split.length; ++i) largest = std::max(largest, x[first + i * lines.split.inner]);
    double sum = 0;
    for (int64_t i = 0; i < lines.split.length; ++i) sum += std::exp(x[first + i * lines.split.inner] - largest);
    all[line] = largest + std::log(sum);
  }
  return all;
}

/// The error of the exponent, which grows with its size, becomes a relative error of the result.
Estimate probability(const ReferenceCall& call, const Lines& lines, double x, double log_sum) {
  const double value = std::exp(x - log_sum);
  const double exponent_error = call.precision.accumulation * (std::fabs(x) + std::fabs(log_sum));
  return {value, value * (call.precision.of_sum(lines.split.length) + exponent_error)};
}

int64_t label_index(const ReferenceCall& call, const Lines& lines, int64_t line) {
  const double label = call.inputs[1]->at(line).value;
  if (!(label >= 0 && label < lines.split.length)) {
    throw Error("the label {} of {} is not among its {} classes", label, call.node.name, lines.split.length);
  }
  return lines.index_of(line, static_cast<int64_t>(label));
}

Evaluator softmax_reference(const ReferenceCall& call) {
  const Lines lines(call);
  const Values x = call.inputs[0]->all();
  return [=, sums = log_sums(lines, x)](int, int64_t index) {
    return probability(call, lines, x[index], sums[lines.line_of(index)]);
  };
}

Evaluator softmax_backward_reference(const ReferenceCall& call) {
  const Lines lines(call);
  const Values y = call.inputs[0]->all();
  const Values dy = call.inputs[1]->all();
  std::vector<Sum> dots(lines.count());
  for (int64_t index = 0; index < lines.count() * lines.split.length; ++index) {
    dots[lines.line_of(index)].add(y[index] * dy[index]);
  }
  return [=](int, int64_t index) {
    const Sum& dot = dots[lines.line_of(index)];
    const double magnitude = y[index] * (std::fabs(dy[index]) + dot.magnitude());
    return Estimate{y[index] * (dy[index] - dot.value), call.precision.of_sum(dot.terms) * magnitude};
  };
}

Evaluator loss_reference(const ReferenceCall& call) {
  const Lines lines(call);
  const Values x = call.inputs[0]->all();
  const std::vector<double> sums = log_sums(lines, x);
  double loss = 0;
  double magnitude = 0;
  for (int64_t line = 0; line < lines.count(); ++line) {
    loss += sums[line] - x[label_index(call, lines, line)];
    magnitude += 1 + std::fabs(sums[line]);
  }
  const double relative = call.precision.of_sum(lines.count() + lines.split.length);
  const Estimate mean{loss / lines.count(), relative * (loss + magnitude) / lines.count()};
  return [mean](int, int64_t) { return mean; };
}

Evaluator loss_backward_reference(const ReferenceCall& call) {
  const Lines lines(call);
  const Values x = call.inputs[0]->all();
  const double factor = call.inputs[2]->at(0).value / lines.count();
  return [=, sums = log_sums(lines, x)](int, int64_t index) {
    const int64_t line = lines.line_of(index);
    const Estimate p = probability(call, lines, x[index], sums[line]);
    const double target = index == label_index(call, lines, line) ? 1 : 0;
    return Estimate{(p.value - target) * factor, (p.error + call.precision.rounding * target) * std::fabs(factor)};
  };
}

Tensors labels(const Graph& graph, const Node& node) {
  Shape shape = graph.input(node, 0).shape;
  const int64_t axis = axis_of(graph, node);
  const int64_t classes = shape[axis];
  if (classes > 1 << 24) throw KeyError("shape", "cross_entropy takes at most 2^24 classes, not {}", classes);
  shape.erase(shape.begin() + axis);
  return {{"labels", shape.empty() ? Shape{1} : shape, DType::i32, Role::input, {0, classes - 1.0}}};
}

Tensors softmax_output(const Graph& graph, const Node& node) {
  axis_of(graph, node);  // refuses an axis that is not there
  return like_input(graph, node);
}

}  // namespace

std::vector<Op> softmaxes() {
  return {
      {.name = "softmax",
       .help = "Exponentials that sum to 1 along an axis",
       .shape_keys = {shape_key()},
       .keys = {{"axis", KeyType::integer, "-1", "The axis; negative counts from the end"}},
       .outputs = softmax_output,
       .flops = per_input_element(5),
       .reference = softmax_reference,
       .gradient = [](GradientBuilder& g) { g.give_all(g.add("softmax_backward", {g.node.outputs[0], g.dy})); }},
      {.name = "softmax_backward",
       .outputs = gradients_of(0, 1),
       .flops = per_input_element(4),
       .reference = softmax_backward_reference},
      {.name = "cross_entropy",
       .help = "The mean loss of scores against class labels",
       .shape_keys = {shape_key()},
       .keys = {{"axis", KeyType::integer, "-1", "The axis of the classes; negative counts from the end"}},
       .own_inputs = labels,
       .outputs = [](const Graph&, const Node&) { return Tensors{{.shape = {1}}}; },
       .flops = per_input_element(4),
       .reference = loss_reference,
       .gradient =
           [](GradientBuilder& g) {
             g.give_all(g.add("cross_entropy_backward", {g.node.inputs[0], g.node.inputs[1], g.dy}));
           }},
      {.name = "cross_entropy_backward",
       .outputs = gradients_of(0, 1),
       .flops = per_input_element(5),
       .reference = loss_backward_reference},
  };
}

}  // namespace tbench::ops
