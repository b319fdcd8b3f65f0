// The norms that have nothing fused into them, by cuDNN.
#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

/// cuDNN's norms want four axes: rows x width x 1 x 1.
View as_matrix(const View& dense, int64_t rows, int64_t width) {
  return {dense.buffer, dense.dtype, {rows, width, 1, 1}, {width, 1, width, width}};
}

View as_row(const View& vector) { return as_matrix(vector, 1, vector.shape[0]); }

CudnnNorm norm_of(Lowering& lowering, const Node& node, const View& x, const View& y) {
  using enum CudnnNorm::Kind;
  const bool over_batch = node.is(OpKind::batchnorm_training, OpKind::batchnorm_backward);
  return {over_batch ? batch : (is_centred(node) ? layer : rms), x, y, as_row(lowering.input(node, 1))};
}

bool normalise(Lowering& lowering, const Node& node, CudnnNorm norm) {
  if (node.inputs.size() > 2) norm.shift = as_row(lowering.input(node, 2));
  return lowering.add(lowering.device.cudnn.plan(node.op->name, Engines::compiled, [&](CudnnGraph& graph) {
    graph.normalise(norm, node.params.number("epsilon"));
  }));
}

bool differentiate(Lowering& lowering, const Node& node, const CudnnNorm& norm, const View& dx) {
  const View dscale = as_row(lowering.output(node, 1));
  const auto dshift = node.outputs.size() > 2 ? std::optional(as_row(lowering.output(node, 2))) : std::nullopt;
  return lowering.add(lowering.device.cudnn.plan(node.op->name, Engines::compiled, [&](CudnnGraph& graph) {
    graph.normalise_backward(norm, dx, dscale, dshift);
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
  const View x = lowering.arranged(lowering.input(node, 0), strides);
  CudnnNorm norm = norm_of(lowering, node, x, lowering.arranged_output(lowering.output(node), strides));
  norm.mean = as_row(lowering.output(node, 1));
  norm.inverse_deviation = as_row(lowering.output(node, 2));
  return normalise(lowering, node, norm);
}

bool cudnn_batchnorm_backward(Lowering& lowering, const Task& task) {
  if (!is_lone_image_norm(lowering, task)) return false;
  const Node& node = lowering.main(task);
  const Shape strides = lowering.image_strides(lowering.graph.input(node, 0).shape);
  const View x = lowering.arranged(lowering.input(node, 0), strides);
  CudnnNorm norm = norm_of(lowering, node, x, lowering.arranged(lowering.input(node, 4), strides));
  norm.mean = as_row(lowering.input(node, 2));
  norm.inverse_deviation = as_row(lowering.input(node, 3));
  return differentiate(lowering, node, norm, lowering.arranged_output(lowering.output(node), strides));
}

bool cudnn_row_norm(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const View x = lowering.input(node, 0);
  if (!has_contiguous_rows(x)) return false;
  const int64_t width = x.shape.back();
  const int64_t rows = element_count(x.shape) / width;
  const View y = lowering.row_major_output(lowering.output(node), x.shape);
  CudnnNorm norm = norm_of(lowering, node, as_matrix(x, rows, width), as_matrix(y, rows, width));
  std::vector<View> statistics;
  const auto kept = [&] { return statistics.emplace_back(as_matrix(lowering.scratch(DType::f32, {rows}), rows, 1)); };
  if (lowering.has_gradient(task.main)) {
    norm.inverse_deviation = kept();
    if (node.is(OpKind::layernorm)) norm.mean = kept();
  }
  if (!normalise(lowering, node, norm)) return false;
  lowering.saved[task.main] = statistics;
  return true;
}

bool cudnn_row_norm_backward(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const std::vector<View>& statistics = lowering.saved[node.forward];
  if (statistics.empty()) return false;
  const View x = lowering.input(node, 0);
  const auto matrix = [&](const View& dense) { return as_matrix(dense, statistics[0].shape[0], x.shape.back()); };
  CudnnNorm norm = norm_of(lowering, node, matrix(x), matrix(lowering.row_major(lowering.input(node, 2), x.shape)));
  norm.inverse_deviation = statistics[0];
  if (statistics.size() > 1) norm.mean = statistics[1];
  return differentiate(lowering, node, norm, matrix(lowering.row_major_output(lowering.output(node), x.shape)));
}

}  // namespace tbench::cuda
