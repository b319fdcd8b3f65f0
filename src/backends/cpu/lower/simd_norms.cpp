#include "backends/cpu/kernels/batchnorm.hpp"
#include "backends/cpu/kernels/groupnorm.hpp"
#include "backends/cpu/kernels/row_norms.hpp"
#include "backends/cpu/lower/lowerings.hpp"

namespace tbench::cpu {
namespace {

/// The layout of x where the kernel can walk it, and else the outer one.
std::pair<Desc, ChannelLayout> channel_layout(const Lowering& lowering, TensorId x) {
  const Tensor& tensor = lowering.tensor(x);
  const auto [images, channels, pixels] = split_at(tensor.shape, 1);
  const Desc now = lowering.layout_of(x);
  if (tensor.shape.size() >= 3 && tensor.shape.size() <= 5) {
    for (const int width : {8, 16}) {
      if (!is_padded(now) && now == blocked_layout(tensor, width))
        return {now, {images, channels / width, pixels, width}};
    }
    const Desc channels_last = channels_last_layout(tensor);
    if (now == channels_last) return {now, {1, 1, images * pixels, channels}};
  }
  return {row_major_layout(tensor),
          pixels == 1 ? ChannelLayout{1, 1, images, channels} : ChannelLayout{images, channels, pixels, 1}};
}

bool is_relu_gradient(const Node& node) { return node.applies(Function::gate) && node.inputs.size() == 2; }

RowNorm row_norm_of(const Lowering& lowering) {
  const Node& node = lowering.node();
  const Tensor& x = lowering.graph.input(node, 0);
  return {x.elements() / x.shape.back(), x.shape.back(), static_cast<float>(node.params.number("epsilon"))};
}

std::pair<Desc, GroupNorm> group_norm_of(const Lowering& lowering) {
  const Node& node = lowering.node();
  const auto [layout, all] = channel_layout(lowering, node.inputs[0]);
  const auto [images, channels, pixels] = split_at(lowering.graph.input(node, 0).shape, 1);
  return {layout,
          {{1, all.blocks, pixels, all.width}, images, node.params.integer("groups"), node.params.number("epsilon")}};
}

}  // namespace

bool joins_batchnorm(const Graph& graph, const Group& group, NodeId id) {
  const Node& head = graph.nodes[group[0]];
  const Node& node = graph.nodes[id];
  if (node.is(OpKind::batchnorm_backward))
    return group.size() == 1 && is_relu_gradient(head) && node.inputs.back() == head.outputs[0];
  if (!head.is(OpKind::batchnorm) && !head.is(OpKind::batchnorm_training)) return false;
  if (graph.output(node).dtype != graph.output(head).dtype) return false;
  if (node.applies(Function::add)) {
    return group.size() == 1 && node.inputs.size() == 2 && is_float(graph.input(node, 0).dtype) &&
           is_float(graph.input(node, 1).dtype);
  }
  return node.applies(Function::relu) && !graph.nodes[group.back()].applies(Function::relu);
}

void simd_batchnorm(Lowering& lowering) {
  const Node& node = lowering.node();
  const auto [layout, channels] = channel_layout(lowering, node.inputs[0]);
  const bool training = node.is(OpKind::batchnorm_training);
  const Buffer x = lowering.read(node.inputs[0], layout);
  const Buffer scale = lowering.read_row_major(node.inputs[1]);
  const Buffer shift = lowering.read_row_major(node.inputs[2]);
  const Buffer mean = training ? lowering.write_row_major(node.outputs[1]) : lowering.read_row_major(node.inputs[3]);
  const Buffer spread = training ? lowering.write_row_major(node.outputs[2]) : lowering.read_row_major(node.inputs[4]);
  Buffer residual;
  if (lowering.group().size() > 1 && lowering.node(1).applies(Function::add)) {
    const std::vector<TensorId>& terms = lowering.node(1).inputs;
    const TensorId other = terms[terms[0] == node.outputs[0]];
    residual = lowering.read(other, layout_like(layout, lowering.tensor(other)));
  }
  const bool relu = lowering.graph.nodes[lowering.group().back()].applies(Function::relu);
  const Buffer y = lowering.write(lowering.result(), layout);
  const double epsilon = node.params.number("epsilon");
  lowering.emit(simd_name(), [=](const Addresses& at) {
    return batchnorm_kernel({channels, training, relu, epsilon, at[x], at[residual], at[y], at[scale].floats(),
                             at[shift].floats(), at[mean].floats(), at[spread].floats()});
  });
}

void simd_batchnorm_backward(Lowering& lowering) {
  const Node& node = lowering.node(lowering.group().size() - 1);
  const auto [layout, channels] = channel_layout(lowering, node.inputs[0]);
  const bool gated = lowering.group().size() > 1;
  const Buffer x = lowering.read(node.inputs[0], layout);
  const Buffer scale = lowering.read_row_major(node.inputs[1]);
  const Buffer mean = lowering.read_row_major(node.inputs[2]);
  const Buffer inverse_deviation = lowering.read_row_major(node.inputs[3]);
  const Buffer dy = lowering.read(gated ? lowering.node().inputs[0] : node.inputs[4], layout);
  const Buffer gate = gated ? lowering.read(lowering.node().inputs[1], layout) : Buffer{};
  const Buffer dx = lowering.may_overwrite(dy) ? lowering.write_over(node.outputs[0], dy, layout)
                                               : lowering.write(node.outputs[0], layout);
  const Buffer dscale = lowering.write_row_major(node.outputs[1]);
  const Buffer dshift = lowering.write_row_major(node.outputs[2]);
  lowering.emit(simd_name(), [=](const Addresses& at) {
    return batchnorm_backward_kernel({channels, at[x], at[dy], at[gate], at[dx], at[scale].floats(), at[mean].floats(),
                                      at[inverse_deviation].floats(), at[dscale].floats(), at[dshift].floats()});
  });
}

void simd_groupnorm(Lowering& lowering) {
  const Node& node = lowering.node();
  const auto [layout, norm] = group_norm_of(lowering);
  const Buffer x = lowering.read(node.inputs[0], layout);
  const Buffer scale = lowering.read_row_major(node.inputs[1]);
  const Buffer shift = lowering.read_row_major(node.inputs[2]);
  const Buffer y = lowering.write(node.outputs[0], layout);
  lowering.emit(simd_name(), [=](const Addresses& at) {
    return groupnorm_kernel(norm, at[x], at[scale].floats(), at[shift].floats(), at[y]);
  });
}

void simd_groupnorm_backward(Lowering& lowering) {
  const Node& node = lowering.node();
  const auto [layout, norm] = group_norm_of(lowering);
  const Buffer x = lowering.read(node.inputs[0], layout);
  const Buffer scale = lowering.read_row_major(node.inputs[1]);
  const Buffer dy = lowering.read(node.inputs[2], layout);
  const Buffer dx = lowering.write(node.outputs[0], layout);
  const Buffer dscale = lowering.write_row_major(node.outputs[1]);
  const Buffer dshift = lowering.write_row_major(node.outputs[2]);
  lowering.emit(simd_name(), [=](const Addresses& at) {
    return groupnorm_backward_kernel(norm, at[x], at[scale].floats(), at[dy], at[dx], at[dscale].floats(),
                                     at[dshift].floats());
  });
}

void simd_row_norm(Lowering& lowering) {
  const Node& node = lowering.node();
  const Buffer x = lowering.read_row_major(node.inputs[0]);
  const Buffer scale = lowering.read_row_major(node.inputs[1]);
  const Buffer shift = node.inputs.size() > 2 ? lowering.read_row_major(node.inputs[2]) : Buffer{};
  const Buffer y = lowering.write_row_major(node.outputs[0]);
  lowering.emit(simd_name(), [=, norm = row_norm_of(lowering)](const Addresses& at) {
    return row_norm_kernel(norm, at[x], at[scale].floats(), at[shift].floats(), at[y]);
  });
}

void simd_row_norm_backward(Lowering& lowering) {
  const Node& node = lowering.node();
  const Buffer x = lowering.read_row_major(node.inputs[0]);
  const Buffer scale = lowering.read_row_major(node.inputs[1]);
  const Buffer dy = lowering.read_row_major(node.inputs[2]);
  const Buffer dx = lowering.write_row_major(node.outputs[0]);
  const Buffer dscale = lowering.write_row_major(node.outputs[1]);
  const Buffer dshift = node.outputs.size() > 2 ? lowering.write_row_major(node.outputs[2]) : Buffer{};
  lowering.emit(simd_name(), [=, norm = row_norm_of(lowering)](const Addresses& at) {
    return row_norm_backward_kernel(norm, at[x], at[scale].floats(), at[dy], at[dx], at[dscale].floats(),
                                    at[dshift].floats());
  });
}

}  // namespace tbench::cpu
