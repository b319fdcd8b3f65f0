#include "backends/cpu/tiled/depthwise.hpp"

#include "backends/cpu/tiled/depthwise_math.hpp"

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
    for (int64_t line = 0; line < row.filter_rows; ++line) part.x[line] += first_input * row.x_stride;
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

int64_t row_size_of(const Window& window) { return window.input[3] * window.groups; }
int parts_for_depthwise(const Window& window) { return parts_for(element_count(window.output)); }

/// One thread's way to the rows of the input, counted over all images. It never goes back further than the filter
/// spans.
class InputRows {
 public:
  InputRows(const Depthwise& convolution, int part)
      : convolution_(convolution),
        size_(row_size_of(convolution.window)),
        kept_(convolution.window.span(0)),
        part_(part) {}

  const float* operator[](int64_t row) {
    if (!convolution_.expansion) return convolution_.x + row * size_;
    float* place = convolution_.room + (part_ * kept_ + row % kept_) * size_;
    if (row < next_) return place;
    TiledProduct product = *convolution_.expansion;
    product.rows = convolution_.window.input[3];
    product.a.first += row * product.rows * product.depth;
    product.c = place;
    multiply(product);
    next_ = row + 1;
    return place;
  }

 private:
  const Depthwise& convolution_;
  int64_t size_, kept_, part_;
  int64_t next_ = 0;
};

}  // namespace

bool has_depthwise_kernel(const Window& window) {
  return window.axes() == 2 && window.inputs_per_group() == 1 && window.filters_per_group() == 1 &&
         window.groups >= tile_math().lanes && window.kernel[0] <= DepthwiseRow::kMostRows &&
         (window.stride[1] == 1 || window.dilation[1] == 1) &&
         depthwise_loop(window.kernel[1], window.stride[1]) != nullptr;
}

int64_t depthwise_room(const Window& window) {
  return parts_for_depthwise(window) * window.span(0) * row_size_of(window);
}

Kernel depthwise_kernel(const Depthwise& convolution) {
  const Window& sizes = convolution.window;
  const auto share = [c = convolution, loop = depthwise_loop(sizes.kernel[1], sizes.stride[1])](int part, int64_t line,
                                                                                                int64_t end) {
    const Window& window = c.window;
    const int64_t channels = window.groups;
    const int64_t width = window.output[3];
    for (InputRows inputs(c, part); line < end; ++line) {
      const auto [image, position] = std::div(line, window.output[2]);
      const auto [first_tap, end_tap] = window.taps_inside(0, position);
      DepthwiseRow row{.x_stride = channels,
                       .x_pixels = window.input[3],
                       .start = -window.pad_before[1],
                       .filters = c.filters + first_tap * window.kernel[1] * channels,
                       .filter_rows = end_tap - first_tap,
                       .filter_stride = channels,
                       .y = c.y + line * width * c.y_stride,
                       .y_stride = c.y_stride,
                       .y_pixels = width,
                       .channels = channels,
                       .finish = c.finish.from(line * width, 0),
                       .x_ahead = kPixelsAhead * window.stride[1] * channels,
                       .y_ahead = kPixelsAhead * c.y_stride};
      for (int64_t tap = first_tap; tap < end_tap; ++tap)
        row.x[tap - first_tap] = inputs[image * window.input[2] + window.start(0, position) + tap * window.dilation[0]];
      convolve_phases(loop, row, window.dilation[1]);
      row.finish.run_program(row.y, c.y_stride, width, channels);
    }
  };
  return std::bind_front(share_out, parts_for_depthwise(sizes), sizes.output[0] * sizes.output[2],
                         std::function(share));
}

}  // namespace tbench::cpu
