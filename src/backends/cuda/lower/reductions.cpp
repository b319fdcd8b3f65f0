// Reductions, softmax and cross-entropy.
#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

/// A computation over `x` along the node's axis, whose first sweep finds each row's largest element, `top`.
Computation along_classes(Lowering& lowering, const Node& node) {
  const View x = lowering.input(node, 0);
  return {node.op->name,
          x.shape,
          without_axis(x.shape, axis_of(lowering.graph, node)),
          {{"x", x}},
          {{.totals = {{"largest", "x", "Max"}}, .results = {{"top", "largest"}}}}};
}

/// The same with the inputs `label` and `position`, which are equal at a row's true class.
Computation along_labelled_classes(Lowering& lowering, const Node& node) {
  Computation computation = along_classes(lowering, node);
  computation.inputs.push_back({"label", reshaped(lowering.input(node, 1), computation.rows).value()});
  computation.inputs.push_back({"position", positions(computation.shape, axis_of(lowering.graph, node))});
  return computation;
}

/// `term` for a row that counts, and 0 for one whose label is ignored.
std::string if_counted(std::string_view term) {
  return fmt::format("(label == {} ? 0.F : {})", literal(kIgnoredLabel), term);
}

Sweep normalising_sweep() { return {.totals = {{"sum", "expf(x - top)"}}, .results = {{"inverse", "1.F / sum"}}}; }

}  // namespace

void add_bias_gradient(Lowering& lowering, const Node& node, const View& dy, int64_t axis) {
  if (node.outputs.size() < 2) return;
  const Shape rows = only_axis(dy.shape, axis);
  const Sweep sweep{.totals = {{"sum", "dy"}},
                    .results = {{"dbias", "sum", along(lowering.output(node, 1), rows, axis)}}};
  lowering.compute({"sum", dy.shape, rows, {{"dy", dy}}, {sweep}});
}

bool generate_reduction(Lowering& lowering, const Task& task) {
  const Graph& graph = lowering.graph;
  const Node& node = lowering.main(task);
  const Tensor& x = graph.input(node, 0);
  Computation computation{node.op->name, x.shape, reduced_shape_of(graph, node), {}, {{}}};
  std::string term = "x";
  if (task.nodes.size() == 1) {
    computation.inputs.push_back({term, lowering.input(node, 0)});
  } else {
    term = add_elementwise(lowering, task, task.rest(), computation, {}).at(node.inputs[0]);
  }
  const bool averages = node.is(OpKind::mean);
  const int64_t divisor = averages ? x.elements() / element_count(computation.rows) : 1;
  computation.sweeps[0].totals = {{"total", term, node.is(OpKind::amax) ? "Max" : "Sum"}};
  const View result = reshaped(lowering.output(node), computation.rows).value();
  computation.sweeps[0].results = {{"y", "total / " + literal(divisor), result}};
  lowering.compute(computation);
  return true;
}

bool generate_softmax(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  Computation computation = along_classes(lowering, node);
  computation.sweeps.push_back(normalising_sweep());
  computation.sweeps.push_back({.elements = {{"y", "expf(x - top) * inverse", lowering.output(node)}}});
  lowering.compute(computation);
  return true;
}

bool generate_softmax_backward(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const View y = lowering.input(node, 0);
  lowering.compute({node.op->name,
                    y.shape,
                    without_axis(y.shape, axis_of(lowering.graph, node)),
                    {{"y", y}, {"dy", lowering.input(node, 1)}},
                    {{.totals = {{"sum", "y * dy"}}, .results = {{"dot", "sum"}}},
                     {.elements = {{"dx", "y * (dy - dot)", lowering.output(node)}}}}});
  return true;
}

bool generate_cross_entropy(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  Computation computation = along_labelled_classes(lowering, node);
  const Shape rows = computation.rows;
  const View losses = lowering.scratch(DType::f32, rows, strides_like(rows, computation.inputs[0].view));
  computation.sweeps.push_back({.totals = {{"sum", "expf(x - top)"}, {"chosen", "position == label ? x - top : 0.F"}},
                                .results = {{"loss", "logf(sum) - chosen", losses}}});
  lowering.compute(computation);

  const Shape one(rows.size(), 1);
  lowering.compute({"mean",
                    rows,
                    one,
                    {{"loss", losses}, {"label", reshaped(lowering.input(node, 1), rows).value()}},
                    {{.totals = {{"sum", if_counted("loss")}, {"count", if_counted("1.F")}},
                      .results = {{"mean", "sum / count", reshaped(lowering.output(node), one)}}}}});
  return true;
}

bool generate_cross_entropy_backward(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  Computation computation = along_labelled_classes(lowering, node);
  const Shape one(computation.shape.size(), 1);
  const View count = lowering.scratch(DType::f32, one, one);
  lowering.compute({"count",
                    computation.rows,
                    one,
                    {{"label", reshaped(lowering.input(node, 1), computation.rows).value()}},
                    {{.totals = {{"sum", if_counted("1.F")}}, .results = {{"count", "sum", count}}}}});
  computation.inputs.push_back({"count", count});
  computation.inputs.push_back({"dloss", reshaped(lowering.input(node, 2), one).value()});
  computation.sweeps.push_back(normalising_sweep());
  const std::string gradient = if_counted("(expf(x - top) * inverse - eqf(position, label)) * (dloss / count)");
  computation.sweeps.push_back({.elements = {{"dx", gradient, lowering.output(node)}}});
  lowering.compute(computation);
  return true;
}

}  // namespace tbench::cuda
