#include "backends/cpu/tiled/depthwise_math.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/tiled/depthwise_math.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/tiled/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tbench::cpu::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// Outputs that share their loads. The images of most networks are a multiple of it wide.
constexpr int kPixels = 7;

/// `inside` has a bit for each pixel from `x` on that is no padding.
template <int width, int stride>
HWY_INLINE void add_filter_row(const DepthwiseRow& row, const float* x, const float* filter, uint32_t inside,
                               bool fetches, Floats (&sums)[kPixels]) {
  Floats taps[width];
  EACH(tap, width) taps[tap] = load(filter + tap * row.filter_stride);
  EACH(place, (kPixels - 1) * stride + width) {
    const Floats input = (inside >> place & 1) != 0 ? load(x) : splat(0);
    if (fetches && place < kPixels * stride) __builtin_prefetch(x + row.x_ahead);
    x += row.x_stride;
    EACH(pixel, kPixels) {
      const int tap = place - pixel * stride;
      if (tap >= 0 && tap < width) sums[pixel] = hn::MulAdd(input, taps[tap], sums[pixel]);
    }
  }
}

template <int width, int stride>
void convolve_row(const DepthwiseRow& given) {
  const DepthwiseRow row = given;
  const Finish& finish = row.finish;
  for (int64_t first = 0; first < row.y_pixels; first += kPixels) {
    const int64_t start = row.start + first * stride;
    const auto bits_below = [&](int64_t pixel) { return (1U << HWY_MIN(HWY_MAX(pixel - start, 0), 31)) - 1; };
    const uint32_t inside = bits_below(row.x_pixels) & ~bits_below(0);
    cover_with_vectors(row.channels, [&](int64_t channel) HWY_ATTR __attribute__((always_inline)) {
      Floats sums[kPixels];
      const Floats bias = finish.bias != nullptr ? load(finish.bias + channel) : splat(0);
      EACH(pixel, kPixels) sums[pixel] = bias;
      HWY_UNROLL(1)
      for (int64_t line = 0; line < row.filter_rows; ++line) {
        add_filter_row<width, stride>(row, row.x[line] + start * row.x_stride + channel,
                                      row.filters + line * width * row.filter_stride + channel, inside,
                                      line + stride >= row.filter_rows, sums);
      }
      float* y = row.y + first * row.y_stride + channel;
      EACH(pixel, kPixels) {
        if (first + pixel == row.y_pixels) break;
        if (finish.addend != nullptr) sums[pixel] += load(finish.addend + (first + pixel) * finish.stride + channel);
        __builtin_prefetch(y + row.y_ahead, 1);
        store(within(sums[pixel], splat(finish.low), splat(finish.high)), y);
        y += row.y_stride;
      }
    });
  }
}

template <int stride>
DepthwiseLoop loop_for_width(int64_t width) {
  if (width == 3) return convolve_row<3, stride>;
  if (width == 5) return convolve_row<5, stride>;
  return width == 7 ? convolve_row<7, stride> : nullptr;
}

DepthwiseLoop find_depthwise_loop(int64_t width, int64_t stride) {
  if (stride > 2) return nullptr;
  return stride == 1 ? loop_for_width<1>(width) : loop_for_width<2>(width);
}

}  // namespace
}  // namespace tbench::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tbench::cpu {

HWY_EXPORT(find_depthwise_loop);

DepthwiseLoop depthwise_loop(int64_t width, int64_t stride) {
  return HWY_DYNAMIC_DISPATCH(find_depthwise_loop)(width, stride);
}

}  // namespace tbench::cpu
#endif
