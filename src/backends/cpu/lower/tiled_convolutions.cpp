#include <numeric>

#include "backends/cpu/kernels/resample.hpp"
#include "backends/cpu/lower/convolution_algorithms.hpp"
#include "backends/cpu/lower/tiled.hpp"
#include "backends/cpu/tiled/depthwise.hpp"
#include "backends/folding.hpp"
#include "base/strided.hpp"
#include "graph/geometry.hpp"
#include "graph/needed_work.hpp"

namespace tbench::cpu {
namespace {

/// The taps, then the input's channels, then the filters; or with the channels first.
Desc filters_last_layout(const Tensor& weight, bool channels_first = false) {
  Shape order(weight.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin(), order.begin() + 1, order.end());
  if (!channels_first) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  return ordered_layout(weight, order);
}

AxisMap padding_map(const ResampledAxis& axis, int64_t before) {
  AxisMap map;
  for (int64_t position = 0; position <= axis.outputs; ++position)
    map.starts.push_back(std::clamp<int64_t>(position - before, 0, axis.inputs));
  for (int64_t input = 0; input < axis.inputs; ++input) map.taps.push_back({input, 1});
  return map;
}

class ConvolutionLowering {
 public:
  explicit ConvolutionLowering(Lowering& lowering) : lowering_(lowering) {}

  /// Leaves the group untouched if it is oneDNN's.
  void run() {
    if (!is_all_f32(graph_, lowering_.group()) || (graph_.layout != Layout::nhwc && is_lone_convolution(graph_)))
      return;
    const bool gives_filters = node_.is(OpKind::convolution_backward_weights);
    const auto algorithms =
        convolution_algorithms(window_, node_.kind(), gives_filters || !lowering_.is_fixed(node_.inputs[1]));
    const std::string_view algorithm = algorithms.empty() ? kByOnednn : lowering_.choose(algorithms);
    if (algorithm == kByOnednn) return;
    if (const auto winograd = winograd_of(window_, node_.kind(), algorithm)) {
      describe(*winograd);
      return gives_filters ? winograd_filter_gradient(*winograd) : by_winograd(*winograd);
    }
    if (gives_filters) return pointwise_filter_gradient();
    if (node_.is(OpKind::convolution_backward_data)) return pointwise_input_gradient();
    if (has_depthwise_kernel(window_)) return depthwise(std::nullopt);
    ProductPlan plan = direct();
    if (!plan.write_over_addend(lowering_))
      std::tie(plan.c, plan.product.c_stride) = lowering_.write_pixels(lowering_.result());
    plan.emit(lowering_);
  }

  void depthwise(const std::optional<ProductPlan>& expansion) {
    const Desc layout = filters_last_layout(weight());
    const Buffer x = expansion ? Buffer() : read_image(0);
    const Buffer room =
        expansion ? lowering_.scratch(depthwise_room(window_) * static_cast<int64_t>(sizeof(float))) : Buffer();
    const Buffer filters = norm_ != nullptr ? lowering_.constant(DType::f32, layout, fixed_weight())
                                            : lowering_.read(node_.inputs[1], layout);
    const FinishPlan plan = finish();
    const auto [y, stride] = lowering_.write_pixels(lowering_.result());
    lowering_.emit(simd_name() + (expansion ? " tiled and depthwise" : " depthwise"),
                   [=, window = window_](const Addresses& at) {
                     return plan.bind(at, [&](const Finish& finish) {
                       Depthwise bound{window, at[x].floats(),   at[filters].floats(), at[y].floats(), stride, finish,
                                       {},     at[room].floats()};
                       if (!expansion) return depthwise_kernel(bound);
                       return expansion->bind(at, [&](const TiledProduct& product) {
                         bound.expansion = product;
                         return depthwise_kernel(bound);
                       });
                     });
                   });
  }

  /// A pointwise convolution of `image` times `gate`, with the gate applied to a copy of the weights for each image.
  void gated(TensorId image, TensorId gate) {
    const int64_t images = window_.input[0], channels = window_.input[1], filters = window_.output[1];
    const int64_t rows = plane_size(window_.input), size = packed_size(channels, filters);
    ProductPlan plan{{rows, filters, channels, LeftFactor::of({nullptr, channels}), {{nullptr, filters}}}};
    plan.finish = finish();
    plan.a = lowering_.read(image, channels_last_layout(graph_.tensors[image]));
    plan.pack_b(lowering_, lowering_.result(), fixed_weight(), filters_last_layout(weight()));
    const Buffer weights =
        std::exchange(plan.b, lowering_.scratch(images * size * static_cast<int64_t>(sizeof(float))));
    lowering_.emit("", [=, factors = lowering_.read_row_major(gate), scaled = plan.b](const Addresses& at) {
      return scaled_panels_kernel(at[weights].floats(), channels, filters, at[factors].floats(), images,
                                  at[scaled].floats());
    });
    std::tie(plan.c, plan.product.c_stride) = lowering_.write_pixels(lowering_.result());
    plan.batch = {{images}, {rows * channels}, {size}, {rows * plan.product.c_stride}};
    plan.emit(lowering_);
  }

  /// Each place of the window is a row of a product. Its taps and channels are runs of neighbouring elements. The
  /// result has no memory yet.
  ProductPlan direct() {
    const Tensor& input = graph_.input(node_, 0);
    const bool channels_first = input.shape[1] <= kChannelsOfPhoto && window_.groups == 1 &&
                                lowering_.layout_of(node_.inputs[0]) == row_major_layout(input);
    const Buffer x = channels_first ? lowering_.read_row_major(node_.inputs[0]) : read_image(0);
    const Desc layout = filters_last_layout(weight(), channels_first);
    const int64_t filters = window_.filters_per_group();
    ProductPlan plan{
        {pixels(), filters, window_.inputs_per_group() * window_.taps(), {}, {{nullptr, window_.output[1]}}}};
    plan.product.c_stride = window_.output[1];
    plan.finish = finish();
    plan.a = padded(x, image_order(input.shape.size(), !channels_first));
    const Shape strides = plan.a.layout.get_strides();
    plan.product.a.rows = rows_of_window(strides);
    plan.runs = runs_of_window(strides, channels_first);
    plan.batch = {{window_.groups}, {window_.inputs_per_group()}, {filters}, {filters}, true};
    if (norm_ != nullptr) {
      plan.pack_b(lowering_, lowering_.result(), fixed_weight(), layout);
    } else {
      plan.read_b(lowering_, node_.inputs[1], layout);
    }
    return plan;
  }

 private:
  const Tensor& weight() const { return graph_.input(node_, 1); }
  int64_t pixels() const { return window_.output[0] * plane_size(window_.output); }
  Buffer read_image(size_t input) {
    return lowering_.read(node_.inputs[input], channels_last_layout(graph_.input(node_, input)));
  }

  DerivedValues fixed_weight() const {
    return norm_ != nullptr ? std::bind_front(folded_weight, node_, *norm_) : values_of_source(node_.inputs[1]);
  }

  FinishPlan finish() {
    const Tensor& result = graph_.output(node_);
    Buffer bias;
    if (norm_ != nullptr) {
      bias = lowering_.constant(DType::f32, row_major_layout(graph_.input(*norm_, 2)),
                                std::bind_front(folded_bias, node_, *norm_, DType::f32));
    } else if (node_.is(OpKind::convolution) && node_.inputs.size() > 2) {
      bias = lowering_.read_row_major(node_.inputs[2]);
    }
    return {lowering_, channels_last_layout(result), result.shape[1], bias};
  }

  void describe(const Winograd& winograd) {
    lowering_.save_flops(std::max(0.0, needed_flops_of(graph_, node_) - 2 * winograd.multiply_adds()));
    lowering_.state_tile_rounding(winograd.tile == 4 ? 0x1p-17 : 0x1p-20);
    lowering_.emit(fmt::format("{0} winograd {1}x{1}", simd_name(), winograd.tile), nullptr);
  }

  Buffer transformed_filters(const Winograd& winograd) {
    const Desc layout = filters_last_layout(weight());
    const int64_t bytes = winograd.filters_size() * static_cast<int64_t>(sizeof(float));
    const auto transform = [winograd, turns = !node_.is(OpKind::convolution)](const float* taps, float* to) {
      const int64_t tap = winograd.x.channels * winograd.y.channels;
      if (turns) return winograd.transform_filters({taps + 8 * tap, 1, winograd.x.channels}, -tap, to);
      winograd.transform_filters({taps, winograd.y.channels}, tap, to);
    };
    if (lowering_.is_fixed(node_.inputs[1])) {
      return lowering_.packed(lowering_.result(), bytes, [=, values = fixed_weight()](const SourceValues& sources) {
        HostTensor filters(DType::u8, {bytes});
        transform(reinterpret_cast<const float*>(laid_out(values(sources), layout).bytes().data()),
                  reinterpret_cast<float*>(filters.bytes().data()));
        return filters;
      });
    }
    const Buffer taps = lowering_.read(node_.inputs[1], layout);
    Buffer filters = lowering_.scratch(bytes);
    lowering_.emit("", [=](const Addresses& at) -> Kernel {
      return std::bind_front(transform, at[taps].floats(), at[filters].floats());
    });
    return filters;
  }

  void by_winograd(const Winograd& winograd) {
    const Buffer x = read_image(0);
    const FinishPlan plan = finish();
    const Buffer filters = transformed_filters(winograd);
    const Buffer room = lowering_.scratch(winograd.room_size() * static_cast<int64_t>(sizeof(float)));
    const auto [y, stride] = lowering_.write_pixels(lowering_.result());
    lowering_.emit("", [=](const Addresses& at) {
      return plan.bind(at, [&](const Finish& finish) {
        return winograd.convolve(at[x].floats(), at[filters].floats(), at[y].floats(), stride, finish,
                                 at[room].floats());
      });
    });
  }

  Buffer write_filter_gradient(const Buffer& dy) {
    emit_bias_gradient(lowering_, dy, pixels(), window_.output[1]);
    return lowering_.write(node_.outputs[0], filters_last_layout(graph_.output(node_)));
  }

  void winograd_filter_gradient(const Winograd& winograd) {
    const Buffer x = read_image(0), dy = read_image(1);
    const Buffer room = lowering_.scratch(winograd.gradient_room_size() * static_cast<int64_t>(sizeof(float)));
    const Buffer gradient = write_filter_gradient(dy);
    lowering_.emit("", [=](const Addresses& at) {
      return winograd.filter_gradient(at[x].floats(), at[dy].floats(), at[gradient].floats(), at[room].floats());
    });
  }

  void pointwise_filter_gradient() {
    const int64_t channels = window_.input[1], filters = window_.output[1];
    ProductPlan plan{{channels, filters, pixels(), LeftFactor::of({nullptr, 1, channels}), {{nullptr, filters}}}};
    plan.a = read_image(0);
    plan.b = read_image(1);
    plan.c = write_filter_gradient(plan.b);
    plan.emit(lowering_);
  }

  void pointwise_input_gradient() {
    const int64_t channels = window_.input[1], filters = window_.output[1];
    ProductPlan plan{{pixels(), channels, filters, LeftFactor::of({nullptr, filters}), {{nullptr, 1, filters}}}};
    plan.a = read_image(0);
    plan.read_b(lowering_, node_.inputs[1], filters_last_layout(weight()));
    plan.c = lowering_.write(node_.outputs[0], channels_last_layout(graph_.output(node_)));
    plan.emit(lowering_);
  }

  /// The input with its padding written out. `order` is that of its axes in memory.
  Buffer padded(const Buffer& x, const Shape& order) {
    Tensor image{.shape = window_.input};
    for (size_t axis = 0; axis < window_.axes(); ++axis)
      image.shape[2 + axis] += window_.pad_before[axis] + window_.pad_after[axis];
    if (image.shape == window_.input) return x.seen_as(ordered_layout(image, order));
    Buffer copy = lowering_.scratch(image.bytes()).seen_as(ordered_layout(image, order));
    lowering_.emit("", [=, window = window_](const Addresses& at) {
      std::vector<ResampledAxis> axes;
      for (const int64_t axis : order) {
        ResampledAxis& one = axes.emplace_back(ResampledAxis{window.input[axis], image.shape[axis]});
        if (one.inputs != one.outputs) one.map = padding_map(one, window.pad_before[axis - 2]);
      }
      return selection_kernel(axes, 0, at[x], at[copy]);
    });
    return copy;
  }

  std::array<LeftFactor::Axis, 4> rows_of_window(const Shape& strides) const {
    std::array<LeftFactor::Axis, 4> rows;
    size_t count = 0;
    for (size_t axis = window_.axes(); axis-- > 0;)
      rows[count++] = {window_.output[2 + axis], window_.stride[axis] * strides[2 + axis]};
    rows[count].stride = strides[0];
    return rows;
  }

  /// Empty where the whole depth is one run.
  std::vector<int64_t> runs_of_window(const Shape& strides, bool channels_first) const {
    Shape sizes = window_.kernel, steps;
    for (size_t axis = 0; axis < window_.axes(); ++axis) steps.push_back(window_.dilation[axis] * strides[2 + axis]);
    sizes.insert(channels_first ? sizes.begin() : sizes.end(), window_.inputs_per_group());
    steps.insert(channels_first ? steps.begin() : steps.end(), strides[1]);
    for (int64_t length = 1; !sizes.empty() && (steps.back() == length || sizes.back() == 1); steps.pop_back()) {
      length *= sizes.back();
      sizes.pop_back();
    }
    std::vector<int64_t> runs(sizes.empty() ? 0 : element_count(sizes));
    for (size_t run = 0; run < runs.size(); ++run) runs[run] = offset_of(static_cast<int64_t>(run), sizes, steps);
    return runs;
  }

  Lowering& lowering_;
  const Graph& graph_ = lowering_.graph;
  const Node& node_ = lowering_.node();
  const Node* norm_ = folded_norm(graph_, lowering_.group());
  const Window window_ = window_of(graph_, node_);
};

}  // namespace

void tiled_convolution(Lowering& lowering) {
  const Group all = lowering.group();
  const auto second = std::find_if(all.begin() + 1, all.end(),
                                   [&](NodeId id) { return lowering.graph.nodes[id].is(OpKind::convolution); });
  if (second == all.end()) return ConvolutionLowering(lowering).run();
  if (const Node& repeat = lowering.node(); repeat.is(OpKind::broadcast)) {
    const std::vector<TensorId>& factors = lowering.node(1).inputs;
    lowering.focus_on({second, all.end()});
    return ConvolutionLowering(lowering).gated(factors[factors[0] == repeat.outputs[0] ? 1 : 0], repeat.inputs[0]);
  }
  lowering.focus_on({all.begin(), second});
  const ProductPlan expansion = ConvolutionLowering(lowering).direct();
  lowering.focus_on({second, all.end()});
  lowering.state_tile_rounding(0x1p-24);
  ConvolutionLowering(lowering).depthwise(expansion);
}

}  // namespace tbench::cpu
