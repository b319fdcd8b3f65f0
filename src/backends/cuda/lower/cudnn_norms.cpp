// The norms that have nothing fused into them, by cuDNN.
#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

struct Binding {
  Descriptor::Attribute attribute;
  View view;
};

/// cuDNN's norms want four axes: rows x width x 1 x 1.
View as_matrix(const View& dense, int64_t rows, int64_t width) {
  return {dense.buffer, dense.dtype, {rows, width, 1, 1}, {width, 1, width, width}};
}

View as_row(const View& vector) { return as_matrix(vector, 1, vector.shape[0]); }

cudnnBackendNormMode_t mode_of(const Node& node) {
  if (node.is(OpKind::batchnorm_training, OpKind::batchnorm_backward)) return CUDNN_BATCH_NORM;
  return is_centred(node) ? CUDNN_LAYER_NORM : CUDNN_RMS_NORM;
}

std::vector<CudnnGraph::Port> ports_of(CudnnGraph& graph, const std::vector<Binding>& bindings) {
  std::vector<CudnnGraph::Port> ports;
  ports.reserve(bindings.size());
  for (const Binding& binding : bindings) ports.push_back({binding.attribute, graph.memory(binding.view)});
  return ports;
}

bool normalise(Lowering& lowering, const Node& node, bool keeps_statistics, std::vector<Binding> bindings) {
  bindings.push_back({CUDNN_ATTR_OPERATION_NORM_FWD_SCALE_DESC, as_row(lowering.input(node, 1))});
  if (node.inputs.size() > 2)
    bindings.push_back({CUDNN_ATTR_OPERATION_NORM_FWD_BIAS_DESC, as_row(lowering.input(node, 2))});
  return lowering.add(lowering.device.cudnn.plan(node.op->name, Engines::compiled, [&](CudnnGraph& graph) {
    auto ports = ports_of(graph, bindings);
    ports.push_back({CUDNN_ATTR_OPERATION_NORM_FWD_EPSILON_DESC, graph.scalar(node.params.number("epsilon"))});
    graph.norm(mode_of(node), keeps_statistics, ports);
  }));
}

bool differentiate(Lowering& lowering, const Node& node, std::vector<Binding> bindings) {
  bindings.push_back({CUDNN_ATTR_OPERATION_NORM_BWD_SCALE_DESC, as_row(lowering.input(node, 1))});
  bindings.push_back({CUDNN_ATTR_OPERATION_NORM_BWD_DSCALE_DESC, as_row(lowering.output(node, 1))});
  if (node.outputs.size() > 2)
    bindings.push_back({CUDNN_ATTR_OPERATION_NORM_BWD_DBIAS_DESC, as_row(lowering.output(node, 2))});
  return lowering.add(lowering.device.cudnn.plan(node.op->name, Engines::compiled, [&](CudnnGraph& graph) {
    graph.norm_backward(mode_of(node), ports_of(graph, bindings));
  }));
}

bool is_lone_image_norm(const Lowering& lowering, const Task& task) {
  return task.nodes.size() == 1 && lowering.graph.input(lowering.main(task), 0).shape.size() == 4;
}

/// Elsewhere a generated kernel is better than one that needs its input reordered.
bool has_contiguous_rows(const View& x) { return has_strides(x, row_major_strides(x.shape)); }

}  // namespace

bool cudnn_batchnorm(Lowering& lowering, const Task& task) {
  if (!is_lone_image_norm(lowering, task)) return false;
  const Node& node = lowering.main(task);
  const Shape strides = lowering.image_strides(lowering.graph.input(node, 0).shape);
  return normalise(lowering, node, true,
                   {{CUDNN_ATTR_OPERATION_NORM_FWD_XDESC, lowering.arranged(lowering.input(node, 0), strides)},
                    {CUDNN_ATTR_OPERATION_NORM_FWD_YDESC, lowering.arranged_output(lowering.output(node), strides)},
                    {CUDNN_ATTR_OPERATION_NORM_FWD_MEAN_DESC, as_row(lowering.output(node, 1))},
                    {CUDNN_ATTR_OPERATION_NORM_FWD_INV_VARIANCE_DESC, as_row(lowering.output(node, 2))}});
}

bool cudnn_batchnorm_backward(Lowering& lowering, const Task& task) {
  if (!is_lone_image_norm(lowering, task)) return false;
  const Node& node = lowering.main(task);
  const Shape strides = lowering.image_strides(lowering.graph.input(node, 0).shape);
  return differentiate(
      lowering, node,
      {{CUDNN_ATTR_OPERATION_NORM_BWD_XDESC, lowering.arranged(lowering.input(node, 0), strides)},
       {CUDNN_ATTR_OPERATION_NORM_BWD_MEAN_DESC, as_row(lowering.input(node, 2))},
       {CUDNN_ATTR_OPERATION_NORM_BWD_INV_VARIANCE_DESC, as_row(lowering.input(node, 3))},
       {CUDNN_ATTR_OPERATION_NORM_BWD_DYDESC, lowering.arranged(lowering.input(node, 4), strides)},
       {CUDNN_ATTR_OPERATION_NORM_BWD_DXDESC, lowering.arranged_output(lowering.output(node), strides)}});
}

bool cudnn_row_norm(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const View x = lowering.input(node, 0);
  if (!has_contiguous_rows(x)) return false;
  const int64_t width = x.shape.back();
  const int64_t rows = element_count(x.shape) / width;
  const View y = lowering.row_major_output(lowering.output(node), x.shape);
  std::vector<Binding> bindings{{CUDNN_ATTR_OPERATION_NORM_FWD_XDESC, as_matrix(x, rows, width)},
                                {CUDNN_ATTR_OPERATION_NORM_FWD_YDESC, as_matrix(y, rows, width)}};
  std::vector<View> statistics;
  const auto keep = [&](Descriptor::Attribute attribute) {
    bindings.push_back({attribute, statistics.emplace_back(as_matrix(lowering.scratch(DType::f32, {rows}), rows, 1))});
  };
  if (lowering.has_gradient(task.main)) {
    keep(CUDNN_ATTR_OPERATION_NORM_FWD_INV_VARIANCE_DESC);
    if (node.is(OpKind::layernorm)) keep(CUDNN_ATTR_OPERATION_NORM_FWD_MEAN_DESC);
  }
  if (!normalise(lowering, node, !statistics.empty(), bindings)) return false;
  lowering.saved[task.main] = statistics;
  return true;
}

bool cudnn_row_norm_backward(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const std::vector<View>& statistics = lowering.saved[node.forward];
  if (statistics.empty()) return false;
  const View x = lowering.input(node, 0);
  const auto matrix = [&](const View& dense) { return as_matrix(dense, statistics[0].shape[0], x.shape.back()); };
  std::vector<Binding> bindings{
      {CUDNN_ATTR_OPERATION_NORM_BWD_XDESC, matrix(x)},
      {CUDNN_ATTR_OPERATION_NORM_BWD_DYDESC, matrix(lowering.row_major(lowering.input(node, 2), x.shape))},
      {CUDNN_ATTR_OPERATION_NORM_BWD_DXDESC, matrix(lowering.row_major_output(lowering.output(node), x.shape))},
      {CUDNN_ATTR_OPERATION_NORM_BWD_INV_VARIANCE_DESC, statistics[0]}};
  if (statistics.size() > 1) bindings.push_back({CUDNN_ATTR_OPERATION_NORM_BWD_MEAN_DESC, statistics[1]});
  return differentiate(lowering, node, bindings);
}

}  // namespace tbench::cuda
