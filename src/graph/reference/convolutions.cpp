// Each direction of a convolution is a contraction, over a copy of the image with its padding written out.
#include <algorithm>
#include <cfloat>
#include <numeric>

#include "base/parallel.hpp"
#include "base/strided.hpp"
#include "graph/reference/ops.hpp"
#include "graph/reference/product.hpp"
#include "graph/window.hpp"

namespace tbench::ops {
namespace {

struct PaddedImage {
  Factor factor;
  Shape strides;
};

template <class T>
std::shared_ptr<T[]> padded_copy(const T* from, const Shape& shape, const Shape& padded, int64_t start) {
  const auto copy = untouched_array<T>(element_count(padded));
  Shape rows(shape.begin() + 2, shape.end());
  const Shape strides = row_major_strides(rows);
  const Shape padded_strides = row_major_strides({padded.begin() + 2, padded.end()});
  const int64_t width = std::exchange(rows.back(), 1);
  in_parallel(shape[0] * shape[1], element_count(padded), [&](int64_t first, int64_t end) {
    for (int64_t plane = first; plane < end; ++plane) {
      T* to = &copy[plane * plane_size(padded)];
      std::fill_n(to, plane_size(padded), T{0});
      for_each_offset(rows, strides, padded_strides,
                      [&, all = from + plane * plane_size(shape)](int64_t source, int64_t target) {
                        std::copy_n(all + source, width, to + start + target);
                      });
    }
  });
  return copy;
}

Values padded_values(Values values, const Shape& shape, const Shape& padded, int64_t start) {
  const auto replace = [&](auto*& elements) {
    if (elements == nullptr) return;
    const auto copy = padded_copy(elements, shape, padded, start);
    elements = copy.get();
    values.owner = copy;
  };
  replace(values.floats);
  replace(values.doubles);
  replace(values.narrow.bits);
  replace(values.narrow.bytes);
  return values;
}

PaddedImage padded_input(const ReferenceCall& call, size_t input, const Shape& before, const Shape& after) {
  const Shape& shape = call.input_shape(input);
  Shape padded = shape;
  for (size_t axis = 0; axis < before.size(); ++axis) padded[2 + axis] += before[axis] + after[axis];
  PaddedImage image{factor_of(call, input), row_major_strides(padded)};
  if (padded == shape) return image;
  const int64_t start = std::inner_product(before.begin(), before.end(), image.strides.begin() + 2, int64_t{0});
  image.factor = {padded_values(image.factor.values, shape, padded, start), true};
  return image;
}

/// The loops of a convolution, with `a` in the weight, `b` in the padded x and `c` in y.
Contraction forward_loops(const Window& window, const PaddedImage& x) {
  const int64_t inputs = window.inputs_per_group();
  const int64_t filters = window.filters_per_group();
  const int64_t filter_size = inputs * window.taps();
  const Shape in_y = row_major_strides(window.output);
  const Shape in_kernel = row_major_strides(window.kernel);
  Contraction loops{.batch = {{window.groups, filters * filter_size, inputs * x.strides[1], filters * in_y[1]}},
                    .rows = {{.size = filters, .a = filter_size, .c = in_y[1]}},
                    .columns = {{.size = window.output[0], .b = x.strides[0], .c = in_y[0]}},
                    .depth = {{inputs, window.taps(), x.strides[1]}}};
  for (size_t axis = 0; axis < window.axes(); ++axis) {
    loops.columns.push_back({window.output[2 + axis], 0, window.stride[axis] * x.strides[2 + axis], in_y[2 + axis]});
    loops.depth.push_back({window.kernel[axis], in_kernel[axis], window.dilation[axis] * x.strides[2 + axis]});
  }
  return loops;
}

/// Along one axis, every `stride`th input from `first` on meets the same taps, at outputs that follow one another.
struct Phase {
  int64_t first, inputs;
  int64_t first_tap, tap_step, taps;
  int64_t first_output, output_step;  ///< for the first input, from tap to tap
};

std::vector<Phase> phases_along(const Window& window, size_t axis) {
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

/// What Winograd's algorithm may add to every element. It mixes the inputs of a tile, so an output's error follows its
/// neighbours' inputs too, even where its own are all 0; and so does a NaN. The call's first input is the image, and
/// an element has one slice along `axis` of the second for its factors.
double tile_error_of(const ReferenceCall& call, int64_t axis) {
  constexpr double kMostGrowth = 1024;  // of values in the transforms
  const Values image = call.inputs[0]->all(), factors = call.inputs[1]->all();
  double largest = 0, sum_of_sizes = 0;
  image.visit([&](auto all) {
    for (int64_t index = 0, count = element_count(call.input_shape(0)); index < count; ++index) {
      largest = std::max<double>(largest, std::fabs(all[index]));
      sum_of_sizes += std::fabs(all[index]);
    }
  });
  const AxisSplit split = split_at(call.input_shape(1), axis);
  std::vector<double> sums(split.length), squares(split.length);
  factors.visit([&](auto all) {
    for (int64_t run = 0; run < split.outer * split.length; ++run) {
      double sum = 0, of_squares = 0;
      for (int64_t index = run * split.inner; index < (run + 1) * split.inner; ++index) {
        sum += all[index];
        of_squares += static_cast<double>(all[index]) * all[index];
      }
      sums[run % split.length] += sum;
      squares[run % split.length] += of_squares;
    }
  });
  double widest = 0;  // factors of one sign add up their errors, and others let them cancel
  for (int64_t slice = 0; slice < split.length; ++slice) {
    widest = std::max(widest, std::sqrt(squares[slice]) + std::fabs(sums[slice]));
    sum_of_sizes += squares[slice];
  }
  const auto terms = static_cast<double>(split.outer * split.inner);
  const double reach = std::max({largest, widest, largest * widest * std::sqrt(terms)}) * kMostGrowth;
  if (!std::isfinite(sum_of_sizes) || reach > FLT_MAX) return kOpen;
  return call.precision.tile_rounding * largest * widest +
         Precision::kFlushed * kMostGrowth * terms * (1 + largest + widest);
}

/// For an image that the same kernel has computed. A reference takes its factors as exact, but a filter of a few taps
/// may meet only inputs that are small beside their own errors.
double error_from_image(const ReferenceCall& call) {
  double worst = 0, largest_factor = 0;
  StretchBuffer buffer;
  for (int64_t first = 0, count = element_count(call.input_shape(0)); first < count; first += Stretch::kLongest) {
    const Stretch stretch = buffer.at(first, std::min(Stretch::kLongest, count - first));
    call.inputs[0]->read(stretch);
    worst = std::max(worst, *std::max_element(stretch.errors, stretch.errors + stretch.count));
  }
  const Values filters = call.inputs[1]->all();
  const int64_t elements = element_count(call.input_shape(1));
  for (int64_t index = 0; index < elements; ++index)
    largest_factor = std::max(largest_factor, std::fabs(filters[index]));
  return worst == kOpen ? kOpen
                        : worst * largest_factor * std::sqrt(elements / static_cast<double>(call.input_shape(1)[0]));
}

Evaluator with_tile_error(const ReferenceCall& call, int64_t axis, Evaluator product) {
  if (call.precision.tile_rounding == 0) return product;
  const double error = tile_error_of(call, axis) + (call.precision.of_first_input > 0 ? error_from_image(call) : 0);
  return [error, product = std::move(product)](int output, const Stretch& stretch) {
    product(output, stretch);
    for (double& own : std::span(stretch.errors, stretch.count)) own += error;
  };
}

}  // namespace

Evaluator convolution_reference(const ReferenceCall& call) {
  const Window window = window_of(call.graph, call.node);
  const PaddedImage x = padded_input(call, 0, window.pad_before, window.pad_after);
  return with_tile_error(call, 0, product_reference(call, factor_of(call, 1), x.factor, {forward_loops(window, x)}, 1));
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
  return with_bias_gradient(call,
                            with_tile_error(call, 1, product_reference(call, factor_of(call, 1), x.factor, {loops})),
                            split_at(window.output, 1));
}

Evaluator convolution_data_reference(const ReferenceCall& call) {
  const Window window = window_of(call.graph, call.node);
  Shape before(window.axes()), after(window.axes());
  for (size_t axis = 0; axis < window.axes(); ++axis) {
    for (const Phase& phase : phases_along(window, axis)) {
      before[axis] = std::max(before[axis], -phase.first_output - (phase.taps - 1) * phase.output_step);
      after[axis] = std::max(after[axis], phase.first_output + phase.inputs - window.output[2 + axis]);
    }
  }
  const PaddedImage dy = padded_input(call, 0, before, after);
  const int64_t inputs = window.inputs_per_group();
  const int64_t filters = window.filters_per_group();
  const int64_t filter_size = inputs * window.taps();
  const Shape in_x = row_major_strides(window.input);
  const Shape in_kernel = row_major_strides(window.kernel);
  // A part for each combination of the axes' phases.
  std::vector<Contraction> parts{
      {.batch = {{window.groups, filters * filter_size, filters * dy.strides[1], inputs * in_x[1]}},
       .rows = {{.size = inputs, .a = window.taps(), .c = in_x[1]}},
       .columns = {{.size = window.input[0], .b = dy.strides[0], .c = in_x[0]}},
       .depth = {{filters, filter_size, dy.strides[1]}}}};
  for (size_t axis = 0; axis < window.axes(); ++axis) {
    const int64_t in_dy = dy.strides[2 + axis];
    for (const Contraction& outer : std::exchange(parts, {})) {
      for (const Phase& phase : phases_along(window, axis)) {
        Contraction& part = parts.emplace_back(outer);
        part.columns.push_back({phase.inputs, 0, in_dy, window.stride[axis] * in_x[2 + axis]});
        part.depth.push_back({phase.taps, phase.tap_step * in_kernel[axis], phase.output_step * in_dy});
        part.start.a += phase.first_tap * in_kernel[axis];
        part.start.b += (before[axis] + phase.first_output) * in_dy;
        part.start.c += phase.first * in_x[2 + axis];
      }
    }
  }
  return with_tile_error(call, 1, product_reference(call, factor_of(call, 1), dy.factor, std::move(parts)));
}

}  // namespace tbench::ops
