#include "backends/cpu/tiled/depthwise.hpp"

#include "backends/cpu/tiled/depthwise_math.hpp"
#include "backends/cpu/tiled/tile_math.hpp"

namespace tbench::cpu {
namespace {

constexpr int64_t kPixelsAhead = 14;

/// `row` describes a whole row. Under a dilation of d, every dth output reads only every dth input, and so is part of
/// a dense convolution.
void convolve_phases(DepthwiseLoop loop, const DepthwiseRow& row, int64_t dilation) {
  if (dilation == 1) return loop(row);
  for (int64_t phase = 0; phase < std::min(dilation, row.y_pixels); ++phase) {
    const int64_t first_input = ((row.start + phase) % dilation + dilation) % dilation;
    DepthwiseRow part = row;
    part.x += first_input * row.x_stride;
    part.x_stride *= dilation;
    part.x_pixels = (row.x_pixels - first_input + dilation - 1) / dilation;
    part.start = (row.start + phase - first_input) / dilation;
    part.y += phase * row.y_stride;
    part.y_stride *= dilation;
    part.y_pixels = (row.y_pixels - phase + dilation - 1) / dilation;
    part.finish = row.finish.from(phase, 0);
    part.finish.stride *= dilation;
    loop(part);
  }
}

}  // namespace

bool has_depthwise_kernel(const Window& window) {
  return window.axes() == 2 && window.inputs_per_group() == 1 && window.filters_per_group() == 1 &&
         window.groups >= tile_math().lanes && (window.stride[1] == 1 || window.dilation[1] == 1) &&
         depthwise_loop(window.kernel[1], window.stride[1]) != nullptr;
}

Kernel depthwise_kernel(const Window& window, const float* x, const float* filters, float* y, int64_t y_stride,
                        const Finish& finish) {
  const auto share = [=, loop = depthwise_loop(window.kernel[1], window.stride[1])](int, int64_t line, int64_t end) {
    const int64_t channels = window.groups;
    const int64_t width = window.output[3];
    const int64_t x_row = window.input[3] * channels;
    for (; line < end; ++line) {
      const auto [image, position] = std::div(line, window.output[2]);
      const auto [first_tap, end_tap] = window.taps_inside(0, position);
      const int64_t top = image * window.input[2] + window.start(0, position) + first_tap * window.dilation[0];
      const DepthwiseRow row{.x = x + top * x_row,
                             .x_row_stride = window.dilation[0] * x_row,
                             .x_stride = channels,
                             .x_pixels = window.input[3],
                             .start = -window.pad_before[1],
                             .filters = filters + first_tap * window.kernel[1] * channels,
                             .filter_rows = end_tap - first_tap,
                             .filter_stride = channels,
                             .y = y + line * width * y_stride,
                             .y_stride = y_stride,
                             .y_pixels = width,
                             .channels = channels,
                             .finish = finish.from(line * width, 0),
                             .x_ahead = kPixelsAhead * window.stride[1] * channels,
                             .y_ahead = kPixelsAhead * y_stride};
      convolve_phases(loop, row, window.dilation[1]);
      row.finish.run_program(row.y, y_stride, width, channels);
    }
  };
  return std::bind_front(share_out, parts_for(element_count(window.output)), window.output[0] * window.output[2],
                         std::function(share));
}

}  // namespace tbench::cpu
