#pragma once

// Convolutions with 3x3 filters and a stride of 1 by Winograd's algorithm, on images whose channels come last.

#include "backends/cpu/kernels/array.hpp"
#include "backends/cpu/tiled/product.hpp"

namespace tbench::cpu {

/// The gradient of the input is such a convolution too, of the output's gradient with the filters turned round.
struct Winograd {
  /// Below this many channels on either side, the transforms cost more than they save. It is also the widest vector.
  static constexpr int64_t kLeastChannels = 16;

  struct Side {
    int64_t height, width, channels;
  };

  int tile;  ///< the side of a square of outputs: 2 or 4
  int64_t images;
  Side x, y;
  int64_t pad_top, pad_left;

  int64_t places() const { return int64_t{tile + 2} * (tile + 2); }
  int64_t tiles_across() const { return (y.width + tile - 1) / tile; }
  int64_t tiles_down() const { return (y.height + tile - 1) / tile; }
  int64_t tiles() const { return images * tiles_down() * tiles_across(); }
  double multiply_adds() const { return static_cast<double>(tiles() * places()) * x.channels * y.channels; }

  /// Floats of transformed filters.
  int64_t filters_size() const;
  /// `first_tap` has a row for each channel of x, and the other taps follow at `tap_stride`. Uses the team.
  void transform_filters(const StridedMatrix& first_tap, int64_t tap_stride, float* to) const;

  /// Floats of scratch for `convolve`.
  int64_t room_size() const;
  /// The pixels of the result lie `y_stride` apart.
  Kernel convolve(const float* inputs, const float* filters, float* outputs, int64_t y_stride, const Finish& finish,
                  float* room) const;

  int64_t gradient_room_size() const;
  /// Gives the filters' gradient as 3 x 3 x channels of x x channels of y.
  Kernel filter_gradient(const float* inputs, const float* dy, float* gradient, float* room) const;
};

}  // namespace tbench::cpu
