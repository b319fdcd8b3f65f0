#include <algorithm>

#include "backends/cpu/kernels/resample.hpp"
#include "backends/cpu/lower/lowerings.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {
namespace {

/// Lets the node's output be its input's memory. An output of the graph gets a copy, or there would be nothing to time.
bool view_in_place(Lowering& lowering, const Buffer& x, const Desc& layout) {
  if (lowering.graph.is_output(lowering.result())) return false;
  lowering.write_over(lowering.result(), x, layout);
  lowering.emit("view", nullptr);
  return true;
}

/// Copies in the parts that their kernels could not write in place.
void complete_concat(Lowering& lowering) {
  const Node& node = lowering.node();
  const Buffer whole = lowering.joined(node.outputs[0]);
  for (const TensorId input : node.inputs) {
    const bool is_in_place = lowering.is_in_block(input, whole.block);
    const Buffer part = lowering.read(input, lowering.layout_of(input));
    if (!is_in_place) lowering.emit_copy(part, lowering.place_in_concat(node, input));
  }
  lowering.write_over(node.outputs[0], whole, whole.layout);
  if (lowering.kernel_name().empty()) lowering.emit("view", nullptr);
}

}  // namespace

void lower_reshape(Lowering& lowering) {
  const Buffer x = lowering.read_row_major(lowering.node().inputs[0]);
  const Desc layout = row_major_layout(lowering.tensor(lowering.result()));
  if (!view_in_place(lowering, x, layout))
    lowering.emit_copy(x.seen_as(layout), lowering.write(lowering.result(), layout));
}

void lower_permute(Lowering& lowering) {
  const Node& node = lowering.node();
  const Buffer x = lowering.read(node.inputs[0], lowering.unblocked_layout_of(node.inputs[0]));
  Shape strides;
  for (const int64_t axis : permutation_of(lowering.graph, node)) strides.push_back(x.layout.get_strides()[axis]);
  const Desc view = strided_layout(lowering.graph.output(node), strides);
  const Desc layout = lowering.outer_layout(node.outputs[0]);
  const auto takes_any_order = [&](NodeId id) {
    return lowering.graph.nodes[id].is(OpKind::attention, OpKind::permute);
  };
  const bool view_will_do =
      lowering.options.fuse && std::ranges::all_of(lowering.readers()[node.outputs[0]], takes_any_order);
  if ((view == layout || view_will_do) && view_in_place(lowering, x, view == layout ? layout : view)) return;
  lowering.emit_copy(x.seen_as(view), lowering.write(node.outputs[0], layout));
}

void lower_concat(Lowering& lowering) {
  const Node& node = lowering.node();
  if (lowering.has_parts_in_place(node.outputs[0])) return complete_concat(lowering);
  const Desc layout = lowering.outer_layout(node.outputs[0]);
  const bool channels_last = lowering.tensor(node.outputs[0]).image && lowering.graph.layout == Layout::nhwc;
  Arguments arguments;
  std::vector<Desc> layouts;
  for (const TensorId input : node.inputs) {
    const Tensor& tensor = lowering.tensor(input);
    const Buffer x = lowering.read(input, channels_last ? channels_last_layout(tensor) : row_major_layout(tensor));
    arguments[DNNL_ARG_MULTIPLE_SRC + layouts.size()] = x;
    layouts.push_back(layout_to_copy(x.layout, x.dtype));
  }
  arguments[DNNL_ARG_DST] = lowering.write(node.outputs[0], layout);
  lowering.emit(dnnl::concat::primitive_desc(engine(), layout_to_copy(layout, arguments[DNNL_ARG_DST].dtype),
                                             axis_of(lowering.graph, node), layouts, arena_attributes()),
                arguments);
}

void lower_slice(Lowering& lowering) {
  const Node& node = lowering.node();
  const SliceBounds slice = slice_of(lowering.graph, node);
  if (slice.step > 1) return simd_resample(lowering);  // oneDNN has no layout for that
  const Buffer x = lowering.read(node.inputs[0], lowering.unblocked_layout_of(node.inputs[0]));
  const Buffer y = lowering.write(node.outputs[0], lowering.outer_layout(node.outputs[0]));
  const Desc part = layout_to_copy(y.layout, y.dtype);
  Shape start(part.get_ndims(), 0);
  start[slice.axis] = slice.start;
  lowering.emit_copy(x.seen_as(layout_to_copy(x.layout, x.dtype).submemory_desc(part.get_dims(), start)),
                     y.seen_as(part));
}

void simd_resample(Lowering& lowering) {
  const Node& node = lowering.node();
  const Tensor& input = lowering.graph.input(node, 0);
  const Tensor& output = lowering.graph.output(node);
  const Shape order = image_order(output.shape.size(), output.image && lowering.graph.layout == Layout::nhwc);
  const Buffer x = lowering.read(node.inputs[0], ordered_layout(input, order));
  const Buffer y = lowering.write(node.outputs[0], ordered_layout(output, order));
  lowering.emit(simd_name(), [=, &graph = lowering.graph, &node, &input, &output](const Addresses& at) {
    Resampling resampling = resampling_of(graph, node);
    std::vector<ResampledAxis> axes;
    for (const int64_t axis : order) axes.push_back({input.shape[axis], output.shape[axis], resampling.axes[axis]});
    return resampling.only_selects() ? selection_kernel(axes, resampling.fill, at[x], at[y])
                                     : blend_kernel(axes, at[x], at[y]);
  });
}

void lower_allreduce(Lowering& lowering) {
  const Node& node = lowering.node();
  // Row-major, since the ranks' CPUs may differ and so pack differently.
  std::vector<std::pair<Buffer, Buffer>> pairs;
  std::vector<int64_t> starts{0};
  for (size_t index = 0; index < node.inputs.size(); ++index) {
    const Buffer from = lowering.read_row_major(node.inputs[index]);
    pairs.emplace_back(from, lowering.write_row_major(node.outputs[index]));
    starts.push_back(starts.back() + lowering.graph.input(node, index).elements());
  }
  const bool direct = pairs.size() == 1 && !is_half(pairs[0].first.dtype);
  const Buffer bucket = direct ? Buffer{} : lowering.scratch(starts.back() * sizeof(float));
  lowering.emit("MPI_Allreduce", [=, ranks = lowering.options.ranks](const Addresses& at) {
    return [=] {
      const auto part = [&](size_t index) {
        return std::span(at[bucket].floats() + starts[index], starts[index + 1] - starts[index]);
      };
      const std::span values(at[direct ? pairs[0].first : bucket].floats(), starts.back());
      const std::span sums(at[direct ? pairs[0].second : bucket].floats(), starts.back());
      for (size_t index = 0; !direct && index < pairs.size(); ++index)
        traits_of(pairs[index].first.dtype).to_floats(at.of(pairs[index].first), part(index));
      if (ranks != nullptr) ranks->sum(values, sums);
      if (ranks == nullptr && direct) std::ranges::copy(values, sums.begin());
      for (size_t index = 0; !direct && index < pairs.size(); ++index)
        traits_of(pairs[index].second.dtype).from_floats(part(index), at.of(pairs[index].second));
    };
  });
}

}  // namespace tbench::cpu
