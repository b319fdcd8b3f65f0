#include "backends/cuda/lower/lowering.hpp"

#include <algorithm>

#include "backends/cuda/kernels/integers.hpp"
#include "backends/cuda/kernels/transpose.hpp"
#include "backends/user/user_backend.hpp"

namespace tbench::cuda {
namespace {

/// cuDNN's NHWC engines want filters as OHWI. Whatever is tied to one element by element follows it: the master
/// weight, its gradient and its momentum.
void store_filters_channels_last(const Graph& graph, const std::vector<std::vector<NodeId>>& readers,
                                 std::vector<Shape>& strides) {
  std::vector<TensorId> pending;
  for (const Node& node : graph.nodes) {
    if (node.is(OpKind::convolution, OpKind::convolution_backward_data)) pending.push_back(node.inputs[1]);
    if (node.is(OpKind::convolution_backward_weights)) pending.push_back(node.outputs[0]);
  }
  std::vector<bool> seen(graph.tensors.size());
  while (!pending.empty()) {
    const TensorId id = pending.back();
    pending.pop_back();
    if (seen[id]) continue;
    seen[id] = true;
    strides[id] = channels_last_strides(graph.tensors[id].shape);
    Group neighbours = readers[id];
    if (!graph.tensors[id].is_source()) neighbours.push_back(graph.tensors[id].producer);
    for (const NodeId neighbour : neighbours) {
      const Node& node = graph.nodes[neighbour];
      if (node.is(OpKind::allreduce) && neighbour != graph.tensors[id].producer) {
        pending.push_back(node.outputs[std::ranges::find(node.inputs, id) - node.inputs.begin()]);
      }
      if (!node.is_elementwise()) continue;
      pending.insert(pending.end(), node.inputs.begin(), node.inputs.end());
      pending.insert(pending.end(), node.outputs.begin(), node.outputs.end());
    }
  }
}

}  // namespace

Group Task::rest() const {
  Group others = nodes;
  std::erase(others, main);
  return others;
}

Lowering::Lowering(const Graph& graph, const CompileOptions& options, Device& device)
    : graph(graph), options(options), device(device), readers(graph.readers()), has_gradient_(graph.nodes.size()) {
  for (TensorId id = 0; id < graph.tensors.size(); ++id) strides_.push_back(graph.strides(id));
  if (graph.layout == Layout::nhwc && !user::names_a_kernel(options.impl)) {
    store_filters_channels_last(graph, readers, strides_);
  }
  for (const Node& node : graph.nodes) {
    if (node.forward != kNone) has_gradient_[node.forward] = true;
  }
  views.resize(graph.tensors.size());
  for (const TensorId source : graph.sources()) lowered.schedule.load_source(source, view(source));
}

bool Lowering::has_gradient(NodeId node) const { return has_gradient_[node]; }

View Lowering::view(TensorId tensor) {
  const Tensor& facts = graph.tensors[tensor];
  View& known = views[tensor];
  if (known.buffer != kNoBuffer) return known;
  known = facts.overwrites != kNone ? views[facts.overwrites] : scratch(facts.dtype, facts.shape, strides_[tensor]);
  return known;
}

View Lowering::scratch(DType dtype, const Shape& shape, const Shape& strides) {
  return {lowered.schedule.add_block(element_count(shape) * size_of(dtype), dtype), dtype, shape,
          strides.empty() ? row_major_strides(shape) : strides};
}

View Lowering::constant(DType dtype, const Shape& shape, const Shape& strides, DerivedValues values) {
  return lowered.schedule.loads.emplace_back(scratch(dtype, shape, strides), std::move(values)).view;
}

Shape Lowering::image_strides(const Shape& shape) const {
  return graph.layout == Layout::nhwc ? channels_last_strides(shape) : row_major_strides(shape);
}

View Lowering::arranged(View source, const Shape& strides) {
  if (has_strides(source, strides)) {
    source.strides = strides;  // libraries tell layouts by the strides of all axes, even those of size 1
    return source;
  }
  View copied = scratch(source.dtype, source.shape, strides);
  copy(source, copied, "reorder");
  return copied;
}

View Lowering::arranged_output(View target, const Shape& strides) {
  if (has_strides(target, strides)) return arranged(std::move(target), strides);
  final_copies_.emplace_back(scratch(target.dtype, target.shape, strides), target);
  return final_copies_.back().first;
}

View Lowering::row_major(const View& source, const Shape& shape) {
  return {arranged(source, row_major_strides(source.shape)).buffer, source.dtype, shape, row_major_strides(shape)};
}

View Lowering::row_major_output(const View& target, const Shape& shape) {
  return {arranged_output(target, row_major_strides(target.shape)).buffer, target.dtype, shape,
          row_major_strides(shape)};
}

bool Lowering::add(std::unique_ptr<Call> call) {
  if (!call) return false;
  calls_.push_back(std::move(call));
  return true;
}

void Lowering::compute(const Computation& computation) {
  const Scratch floats = [this](const Shape& shape, const Shape& strides) {
    return scratch(DType::f32, shape, strides);
  };
  for (const Kernel& kernel : generate(computation, device.gpu.multiprocessors, floats)) launch(kernel);
}

void Lowering::copy(const View& from, const View& to, const std::string& label) {
  if (is_integer(from.dtype)) return launch(generate_integer_kernel(label, program_of(Function::copy), {from}, to));
  if (const auto transpose = generate_transpose(label, from, to)) return launch(*transpose);
  compute({label, to.shape, to.shape, {{"x", from}}, {{.elements = {{"y", "x", to}}}}});
}

bool Lowering::try_stage(const Task& task, bool (*rule)(Lowering&, const Task&), bool by_library) {
  calls_.clear();
  final_copies_.clear();
  if (!rule(*this, task)) return false;
  for (const auto& [from, to] : final_copies_) copy(from, to, "reorder");
  add_stage({.nodes = task.nodes, .timed = main(task).timed, .by_library = by_library}, task.border, std::move(calls_));
  return true;
}

void Lowering::add_stage(Step step, const Border& border, std::vector<std::unique_ptr<Call>> calls) {
  CudaSchedule::Stage& stage = lowered.schedule.stages.emplace_back(std::move(step), std::move(calls));
  // A check reads all of these, even one that the kernel works out again instead.
  for (const TensorId input : border.inputs) stage.use.reads.push_back((stage.tensors[input] = view(input)).buffer);
  for (const TensorId output : border.outputs) {
    if (views[output].buffer != kNoBuffer) stage.use.writes.push_back((stage.tensors[output] = views[output]).buffer);
  }
  // Calls don't say which of their other buffers they write, so none of those is poisoned.
  for (const auto& call : stage.kernels) {
    std::ranges::copy_if(call->buffers, std::back_inserter(stage.use.reads),
                         [&](BufferId buffer) { return std::ranges::count(stage.use.writes, buffer) == 0; });
  }
}

}  // namespace tbench::cuda
