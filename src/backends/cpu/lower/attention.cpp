#include "backends/cpu/kernels/attention.hpp"

#include "backends/cpu/lower/tiled.hpp"
#include "backends/cpu/tiled/attention.hpp"

namespace tbench::cpu {
namespace {

bool has_dense_rows(const Desc& layout) { return !is_blocked(layout) && layout.get_strides().back() == 1; }

/// Where a `permute` is all that reads a tensor, the layout that leaves it nothing to move.
Desc layout_for_reader(const Lowering& lowering, TensorId id) {
  const std::vector<NodeId>& readers = lowering.readers()[id];
  const Graph& graph = lowering.graph;
  if (lowering.options.fuse && readers.size() == 1 && !graph.is_output(id) &&
      graph.nodes[readers[0]].is(OpKind::permute)) {
    Desc layout = ordered_layout(lowering.tensor(id), permutation_of(graph, graph.nodes[readers[0]]));
    if (has_dense_rows(layout)) return layout;
  }
  return row_major_layout(lowering.tensor(id));
}

}  // namespace

void tiled_attention(Lowering& lowering) {
  constexpr int64_t kQueriesWorthPacking = 12;
  const Node& node = lowering.node();
  const Attention sizes = attention_of(lowering.graph, node);
  const auto is_f32 = [&](TensorId id) { return lowering.tensor(id).dtype == DType::f32; };
  if (!std::ranges::all_of(std::span(node.inputs).first(3), is_f32) || sizes.seq < kQueriesWorthPacking) return;
  if (lowering.choose({kTiled, kByOnednn}) != kTiled) return;
  std::vector<Buffer> heads;
  for (const TensorId input : std::span(node.inputs).first(3)) {
    const Desc layout = lowering.layout_of(input);
    heads.push_back(has_dense_rows(layout) ? lowering.read(input, layout) : lowering.read_row_major(input));
  }
  const Buffer mask = sizes.mask.empty() ? Buffer() : lowering.read_row_major(node.inputs[3]);
  heads.push_back(lowering.write(node.outputs[0], layout_for_reader(lowering, node.outputs[0])));
  const Buffer room = lowering.scratch(tiled_attention_room(sizes) * static_cast<int64_t>(sizeof(float)));
  lowering.emit(simd_name() + " tiled", [=](const Addresses& at) {
    const auto heads_in = [&](const Buffer& buffer) {
      const Shape strides = buffer.layout.get_strides();
      return Heads{at[buffer].floats(), {strides[0], strides[1], strides[2]}};
    };
    return tiled_attention_kernel(sizes, heads_in(heads[0]), heads_in(heads[1]), heads_in(heads[2]), at[mask],
                                  heads_in(heads[3]), at[room].floats());
  });
}

void simd_attention(Lowering& lowering) {
  using enum AttentionKernel::TensorIndex;
  const Node& node = lowering.node();
  const Attention sizes = attention_of(lowering.graph, node);
  const bool backward = node.is(OpKind::attention_backward);
  const auto plan = std::make_shared<AttentionKernel>(sizes, lowering.graph.input(node, 0).dtype, backward);
  std::vector<Buffer> buffers(kMask + 1);
  for (size_t input = 0; input < node.inputs.size(); ++input) {
    const bool is_mask = !sizes.mask.empty() && input + 1 == node.inputs.size();
    buffers[is_mask ? size_t{kMask} : input] = lowering.read_row_major(node.inputs[input]);
  }
  for (size_t output = 0; output < node.outputs.size(); ++output)
    buffers[(backward ? kDq : kY) + output] = lowering.write_row_major(node.outputs[output]);
  const Buffer scratch = lowering.scratch(plan->scratch_bytes());
  lowering.emit(simd_name(), [=](const Addresses& at) -> Kernel {
    std::vector<Array> tensors;
    tensors.reserve(buffers.size());
    for (const Buffer& buffer : buffers) tensors.push_back(at[buffer]);
    plan->bind(std::move(tensors), at.of(scratch));
    return [plan] { plan->run(); };
  });
  for (const std::string& name : plan->product_names()) lowering.emit(name, nullptr);
}

}  // namespace tbench::cpu
