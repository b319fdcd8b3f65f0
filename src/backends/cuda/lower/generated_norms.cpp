// The norms as generated kernels. Batch-norm takes in the elementwise nodes around it.
#include <algorithm>

#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

/// A batch-norm's output. The fused multiply-add is spelt out, so that every kernel gets the very same bits.
constexpr const char* kNormalised = "fmaf(x - mean, scale * inverse, shift)";

std::string row_length(const Computation& computation) {
  const int64_t length = element_count(computation.shape) / element_count(computation.rows);
  return literal(length);
}

/// Over the node's first input `x`, with its next inputs named by `vectors` and laid along the channels.
Computation over_channels(Lowering& lowering, const Node& node, const std::vector<const char*>& vectors) {
  const View x = lowering.input(node, 0);
  Computation computation{node.op->name, x.shape, only_axis(x.shape, 1), {{"x", x}}};
  for (size_t index = 0; index < vectors.size(); ++index) {
    computation.inputs.push_back({vectors[index], along(lowering.input(node, index + 1), x.shape, 1)});
  }
  return computation;
}

/// How a norm with each sample's own statistics sees its tensors. A group norm's channels become two axes.
struct SampleNorm {
  SampleNorm(const Graph& graph, const Node& node) : shape(graph.input(node, 0).shape) {
    const size_t last = shape.size() - 1;
    rows = without_axis(shape, last);
    columns = only_axis(shape, last);
    if (!node.is(OpKind::groupnorm, OpKind::groupnorm_backward)) return;
    const int64_t groups = node.params.integer("groups");
    shape[1] /= groups;
    shape.insert(shape.begin() + 1, groups);
    rows = columns = only_axis(shape, 1);
    rows[0] = shape[0];
    columns[2] = shape[2];
  }

  View seen(const View& activation) const { return reshaped(activation, shape).value(); }
  View parameter(const View& vector) const { return reshaped(vector, columns).value(); }

  Shape shape;
  Shape rows;     ///< with 1 on the axes that share statistics
  Shape columns;  ///< with 1 on the axes that share a scale
};

Computation over_rows(Lowering& lowering, const Node& node, const SampleNorm& norm) {
  return {node.op->name,
          norm.shape,
          norm.rows,
          {{"x", norm.seen(lowering.input(node, 0))}, {"scale", norm.parameter(lowering.input(node, 1))}}};
}

/// Adds a sweep whose results end with each row's `mean` and `inverse` deviation. It sums the distances from the row's
/// first element, which keeps the variance exact in one pass where the mean is far from 0.
void add_moments(Computation& computation, const Node& node) {
  const std::string count = row_length(computation);
  const std::string epsilon = literal(node.params.number("epsilon"));
  if (!is_centred(node)) {
    computation.sweeps.push_back(
        {.totals = {{"squares", "x * x"}},
         .results = {{"mean", "0.F"}, {"inverse", fmt::format("1.F / sqrtf(squares / {} + {})", count, epsilon)}}});
    return;
  }
  View first = computation.inputs[0].view;
  first.shape = computation.rows;
  computation.inputs.push_back({"first", first});
  const std::string variance = fmt::format("reluf(squares / {} - drift * drift)", count);
  computation.sweeps.push_back({.elements = {{"distance", "x - first"}},
                                .totals = {{"sum", "distance"}, {"squares", "distance * distance"}},
                                .results = {{"drift", "sum / " + count},
                                            {"mean", "first + drift"},
                                            {"inverse", fmt::format("1.F / sqrtf({} + {})", variance, epsilon)}}});
}

void store_moments(Sweep& moments, const View& mean, const View& inverse) {
  moments.results.end()[-2].store = mean;
  moments.results.back().store = inverse;
}

/// Ends the last sweep with the batch-norm's output and the nodes that follow it.
void add_output(Lowering& lowering, const Task& task, Computation& computation) {
  const TensorId y = lowering.main(task).outputs[0];
  Formula normalised{"y", kNormalised};
  if (task.nodes.size() == 1) normalised.store = lowering.view(y);
  computation.sweeps.back().elements.push_back(normalised);
  add_elementwise(lowering, task, task.rest(), computation, {{y, "y"}});
}

/// The gradient of a ReLU that was fused into the forward norm reads the ReLU's output. That follows from x, which
/// the kernel loads anyway, so a whole tensor need not be read.
Names recomputed_activation(Lowering& lowering, const Node& node, Computation& computation) {
  const Node& forward = lowering.graph.nodes[node.forward];
  const std::vector<NodeId>& next = lowering.readers[forward.outputs[0]];
  const bool was_fused = lowering.views[forward.outputs[0]].buffer == kNoBuffer;
  if (!was_fused || !lowering.graph.nodes[next.at(0)].applies(Function::relu)) return {};
  const TensorId activation = lowering.graph.nodes[next[0]].outputs[0];
  computation.inputs.push_back({"shift", along(lowering.input(forward, 2), computation.shape, 1)});
  const std::string_view type = name_of(lowering.graph.tensors[activation].dtype);
  return {{activation, fmt::format("rounded<{}>(reluf({}))", type, kNormalised)}};
}

}  // namespace

bool generate_stored_batchnorm(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  Computation computation = over_channels(lowering, node, {"scale", "shift", "mean", "variance"});
  const std::string epsilon = literal(node.params.number("epsilon"));
  computation.sweeps = {{.elements = {{"inverse", fmt::format("rsqrtf(variance + {})", epsilon)}}}};
  add_output(lowering, task, computation);
  lowering.compute(computation);
  return true;
}

bool generate_batchnorm(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  Computation computation = over_channels(lowering, node, {"scale", "shift"});
  add_moments(computation, node);
  store_moments(computation.sweeps[0], along(lowering.output(node, 1), computation.rows, 1),
                along(lowering.output(node, 2), computation.rows, 1));
  computation.sweeps.emplace_back();
  add_output(lowering, task, computation);
  lowering.compute(computation);
  return true;
}

bool generate_batchnorm_backward(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const TensorId dy = node.inputs[4];
  Computation computation = over_channels(lowering, node, {"scale", "mean", "inverse"});
  computation.sweeps.emplace_back();
  Names names;
  if (task.nodes.size() > 1) {
    names =
        add_elementwise(lowering, task, task.rest(), computation, recomputed_activation(lowering, node, computation));
  }
  // The second sweep reads dy where it is in memory, and else works it out again.
  const bool dy_is_stored = lowering.views[dy].buffer != kNoBuffer;
  if (dy_is_stored) computation.inputs.push_back({"stored_dy", lowering.view(dy)});
  Sweep& sums = computation.sweeps[0];
  sums.elements.push_back({"dy", names.contains(dy) ? names[dy] : "stored_dy"});
  Sweep gradient{.elements = sums.elements};
  if (dy_is_stored) gradient.elements = {{"dy", "stored_dy"}};
  for (Formula& formula : gradient.elements) formula.store.reset();

  const std::string count = row_length(computation);
  sums.totals = {{"plain", "dy"}, {"weighted", "dy * (x - mean)"}};
  sums.results = {{"dscale", "weighted * inverse", along(lowering.output(node, 1), computation.rows, 1)},
                  {"dshift", "plain", along(lowering.output(node, 2), computation.rows, 1)},
                  {"level", "plain / " + count},
                  {"slope", "dscale * inverse / " + count}};
  gradient.elements.push_back({"dx", "(dy - level - (x - mean) * slope) * (scale * inverse)", lowering.output(node)});
  computation.sweeps.push_back(gradient);
  lowering.compute(computation);
  return true;
}

bool generate_row_norm(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const bool shifts = is_centred(node);
  const SampleNorm norm(lowering.graph, node);
  Computation computation = over_rows(lowering, node, norm);
  if (shifts) computation.inputs.push_back({"shift", norm.parameter(lowering.input(node, 2))});
  add_moments(computation, node);
  computation.sweeps.push_back(
      {.elements = {{"y", shifts ? kNormalised : "x * inverse * scale", norm.seen(lowering.output(node))}}});
  lowering.compute(computation);
  return true;
}

bool generate_row_norm_backward(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const bool shifts = is_centred(node);
  const SampleNorm norm(lowering.graph, node);
  const View x = norm.seen(lowering.input(node, 0));
  const View dy = norm.seen(lowering.input(node, 2));
  Computation rows = over_rows(lowering, node, norm);
  rows.inputs.push_back({"dy", dy});
  add_moments(rows, node);
  const View mean = lowering.scratch(DType::f32, rows.rows, strides_like(rows.rows, x));
  const View inverse = lowering.scratch(DType::f32, rows.rows, mean.strides);
  store_moments(rows.sweeps[0], mean, inverse);
  const Formula normalised{"n", "(x - mean) * inverse"};
  const std::string count = row_length(rows);
  rows.sweeps.push_back(
      {.elements = {normalised},
       .totals = {{"plain", "dy * scale"}, {"weighted", "dy * scale * n"}},
       .results = {{"level", shifts ? "plain / " + count : "0.F"}, {"slope", "weighted / " + count}}});
  rows.sweeps.push_back(
      {.elements = {normalised,
                    {"dx", "(dy * scale - level - n * slope) * inverse", norm.seen(lowering.output(node))}}});
  lowering.compute(rows);

  Sweep sums{
      {normalised}, {{"weighted", "dy * n"}}, {{"dscale", "weighted", norm.parameter(lowering.output(node, 1))}}};
  if (shifts) {
    sums.totals.push_back({"plain", "dy"});
    sums.results.push_back({"dshift", "plain", norm.parameter(lowering.output(node, 2))});
  }
  lowering.compute(
      {rows.label, x.shape, norm.columns, {{"x", x}, {"dy", dy}, {"mean", mean}, {"inverse", inverse}}, {sums}});
  return true;
}

}  // namespace tbench::cuda
