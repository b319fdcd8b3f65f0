// Each direction of a convolution is a contraction, over a copy of the image with its padding written out.
#include <algorithm>
#include <numeric>

#include "graph/ops/taps.hpp"
#include "graph/reference/ops.hpp"
#include "graph/reference/product.hpp"

namespace tbench::ops {
namespace {

struct PaddedImage {
  Factor factor;
  int64_t row, plane, image;  ///< strides
};

PaddedImage padded_input(const ReferenceCall& call, size_t input, Window::Pair before, Window::Pair after) {
  const Shape& shape = call.input_shape(input);
  const int64_t width = before[1] + shape[3] + after[1];
  const int64_t plane = (before[0] + shape[2] + after[0]) * width;
  PaddedImage padded{factor_of(call, input), width, plane, shape[1] * plane};
  if (plane == plane_size(shape)) return padded;
  const int64_t elements = shape[0] * padded.image;
  const Values copy = padded.factor.values.visit([&]<class T>(const T* from) {
    const auto owner = std::make_shared<T[]>(elements);
    for (int64_t row = 0; row < shape[0] * shape[1] * shape[2]; ++row) {
      std::copy_n(from + row * shape[3], shape[3],
                  &owner[row / shape[2] * plane + (before[0] + row % shape[2]) * width + before[1]]);
    }
    if constexpr (std::is_same_v<T, float>) return Values{.floats = owner.get(), .owner = owner};
    if constexpr (std::is_same_v<T, double>) return Values{.doubles = owner.get(), .owner = owner};
  });
  padded.factor = {copy, elements, true};
  return padded;
}

/// The loops of a convolution, with `a` in the weight, `b` in the padded x and `c` in y.
Contraction forward_loops(const Window& window, const PaddedImage& x) {
  const int64_t inputs = inputs_per_group(window);
  const int64_t filters = filters_per_group(window);
  const int64_t filter_size = inputs * tap_count(window);
  const int64_t plane = plane_size(window.output);
  return {.batch = {{window.groups, filters * filter_size, inputs * x.plane, filters * plane}},
          .rows = {{.size = filters, .a = filter_size, .c = plane}},
          .columns = {{.size = window.output[0], .b = x.image, .c = window.output[1] * plane},
                      {.size = window.output[2], .b = window.stride[0] * x.row, .c = window.output[3]},
                      {.size = window.output[3], .b = window.stride[1], .c = 1}},
          .depth = {{inputs, tap_count(window), x.plane},
                    {window.kernel[0], window.kernel[1], window.dilation[0] * x.row},
                    {window.kernel[1], 1, window.dilation[1]}}};
}

/// Along one axis, every `stride`th input from `first` on meets the same taps, at outputs that follow one another.
struct Phase {
  int64_t first, inputs;
  int64_t first_tap, tap_step, taps;
  int64_t first_output, output_step;  ///< for the first input, from tap to tap
};

std::vector<Phase> phases_along(const Window& window, int axis) {
  const int64_t stride = window.stride[axis];
  const int64_t dilation = window.dilation[axis];
  const int64_t tap_step = stride / std::gcd(stride, dilation);
  std::vector<Phase> phases;
  for (int64_t tap = 0; tap < std::min(tap_step, window.kernel[axis]); ++tap) {
    const int64_t shift = window.pad_before[axis] - tap * dilation;
    const int64_t first = (stride - shift % stride) % stride;
    if (first >= window.input[2 + axis]) continue;
    phases.push_back({first, (window.input[2 + axis] - first + stride - 1) / stride, tap, tap_step,
                      (window.kernel[axis] - tap + tap_step - 1) / tap_step, (first + shift) / stride,
                      -tap_step * dilation / stride});
  }
  return phases;
}

}  // namespace

Evaluator convolution_reference(const ReferenceCall& call) {
  const Window window = window_of(call.graph, call.node);
  const PaddedImage x = padded_input(call, 0, window.pad_before, window.pad_after);
  return product_reference(call, factor_of(call, 1), x.factor, {forward_loops(window, x)}, 1);
}

Evaluator convolution_weights_reference(const ReferenceCall& call) {
  const Window window = window_of(call.graph, call.node);
  const PaddedImage x = padded_input(call, 0, window.pad_before, window.pad_after);
  // The weight and y change places, and so do the loops that they don't share.
  Contraction loops = forward_loops(window, x);
  std::swap(loops.columns, loops.depth);
  for (Loops* some : {&loops.batch, &loops.rows, &loops.columns, &loops.depth}) {
    for (Loop& loop : *some) std::swap(loop.a, loop.c);
  }
  return with_bias_gradient(call, product_reference(call, factor_of(call, 1), x.factor, {loops}),
                            split_at(window.output, 1));
}

Evaluator convolution_data_reference(const ReferenceCall& call) {
  const Window window = window_of(call.graph, call.node);
  const std::vector<Phase> phases[] = {phases_along(window, 0), phases_along(window, 1)};
  Window::Pair before{}, after{};
  for (const int axis : {0, 1}) {
    for (const Phase& phase : phases[axis]) {
      before[axis] = std::max(before[axis], -phase.first_output - (phase.taps - 1) * phase.output_step);
      after[axis] = std::max(after[axis], phase.first_output + phase.inputs - window.output[2 + axis]);
    }
  }
  const PaddedImage dy = padded_input(call, 0, before, after);
  const int64_t inputs = inputs_per_group(window);
  const int64_t filters = filters_per_group(window);
  const int64_t filter_size = inputs * tap_count(window);
  const int64_t plane = plane_size(window.input);
  const int64_t width = window.input[3];
  std::vector<Contraction> parts;
  for (const Phase& down : phases[0]) {
    for (const Phase& across : phases[1]) {
      parts.push_back({.batch = {{window.groups, filters * filter_size, filters * dy.plane, inputs * plane}},
                       .rows = {{.size = inputs, .a = tap_count(window), .c = plane}},
                       .columns = {{.size = window.input[0], .b = dy.image, .c = window.input[1] * plane},
                                   {.size = down.inputs, .b = dy.row, .c = window.stride[0] * width},
                                   {.size = across.inputs, .b = 1, .c = window.stride[1]}},
                       .depth = {{filters, filter_size, dy.plane},
                                 {down.taps, down.tap_step * window.kernel[1], down.output_step * dy.row},
                                 {across.taps, across.tap_step, across.output_step}},
                       .start = {1, down.first_tap * window.kernel[1] + across.first_tap,
                                 (before[0] + down.first_output) * dy.row + before[1] + across.first_output,
                                 down.first * width + across.first}});
    }
  }
  return product_reference(call, factor_of(call, 1), dy.factor, std::move(parts));
}

}  // namespace tbench::ops
