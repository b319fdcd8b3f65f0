// Pooling over NDHWC tensors. A thread has `W::vector` channels of one pixel; W also holds a PoolAxis for each axis.

template <int Inputs, int Outputs, int Taps, int Stride, int Dilation, int Padding>
struct PoolAxis {
  enum : int { inputs = Inputs, outputs = Outputs, taps = Taps };

  // Calls `visit(input, tap)` for each tap of an output that is inside.
  template <class Visit>
  static DEVICE void each_tap(int output, Visit visit) {
    for (int tap = 0; tap < Taps; ++tap) {
      const int input = output * Stride - Padding + tap * Dilation;
      if (input >= 0 && input < Inputs) visit(input, tap);
    }
  }

  // Calls `visit(output, tap)` for each output that has a tap on an input.
  template <class Visit>
  static DEVICE void each_window(int input, Visit visit) {
    for (int tap = Dilation == 1 ? (input + Padding) % Stride : 0; tap < Taps; tap += Dilation == 1 ? Stride : 1) {
      const int start = input + Padding - tap * Dilation;
      if (start >= 0 && start % Stride == 0 && start / Stride < Outputs) visit(start / Stride, tap);
    }
  }

  static DEVICE int taps_inside(int output) {
    int inside = 0;
    each_tap(output, [&](int, int) { ++inside; });
    return inside;
  }
};

// A thread's place in x, or with `InOutput` in y.
template <class W, bool InOutput>
struct Pixel {
  using Index = typename W::Index;
  static constexpr Index kVectors = W::channels / W::vector;
  static constexpr Index kDepth = InOutput ? W::Depth::outputs : W::Depth::inputs;
  static constexpr Index kHeight = InOutput ? W::Height::outputs : W::Height::inputs;
  static constexpr Index kWidth = InOutput ? W::Width::outputs : W::Width::inputs;

  DEVICE explicit Pixel(Index item)
      : image(item / kVectors / kWidth / kHeight / kDepth),
        layer(item / kVectors / kWidth / kHeight % kDepth),
        row(item / kVectors / kWidth % kHeight),
        column(item / kVectors % kWidth),
        channel(item % kVectors * W::vector) {}

  // The offset of the same image and channels, at a pixel of the other tensor.
  DEVICE Index across(int at_layer, int at_row, int at_column) const {
    using Other = Pixel<W, !InOutput>;
    return (((image * Other::kDepth + at_layer) * Other::kHeight + at_row) * Other::kWidth + at_column) * W::channels + channel;
  }

  Index image;
  int layer, row, column;
  Index channel;
};

// Calls `visit(offset in x, tap)` for each pixel in the window of an output.
template <class W, class Visit>
DEVICE void each_tap(typename W::Index item, Visit visit) {
  const Pixel<W, true> out(item);
  W::Depth::each_tap(out.layer, [&](int layer, int deep) {
    W::Height::each_tap(out.row, [&](int row, int down) {
      W::Width::each_tap(out.column, [&](int column, int along) {
        visit(out.across(layer, row, column), (deep * W::Height::taps + down) * W::Width::taps + along);
      });
    });
  });
}

// The weight of each pixel in the average of an output.
template <class W>
DEVICE float share(int layer, int row, int column) {
  if (W::counts_padding) return 1.F / (1.F * W::Depth::taps * W::Height::taps * W::Width::taps);
  return 1.F / (W::Depth::taps_inside(layer) * W::Height::taps_inside(row) * W::Width::taps_inside(column));
}

// Calls `visit(offset in y, tap, share)` for each output whose window holds an input pixel.
template <class W, class Visit>
DEVICE void each_window(typename W::Index item, Visit visit) {
  const Pixel<W, false> in(item);
  W::Depth::each_window(in.layer, [&](int layer, int deep) {
    W::Height::each_window(in.row, [&](int row, int down) {
      W::Width::each_window(in.column, [&](int column, int along) {
        visit(in.across(layer, row, column), (deep * W::Height::taps + down) * W::Width::taps + along, share<W>(layer, row, column));
      });
    });
  });
}

// Of equal values the first wins, as in PyTorch. `taps` may be null.
template <class W>
DEVICE void maxpool(typename W::Index item, const void* x, void* y, void* taps = nullptr) {
  float best[W::vector], winner[W::vector];
  EACH(W::vector) best[v] = winner[v] = -1.F;
  each_tap<W>(item, [&](typename W::Index offset, int tap) {
    float value[W::vector];
    load<typename W::Element, 1>(value, x, offset);
    EACH(W::vector) {
      const bool wins = winner[v] < 0.F || value[v] > best[v] || value[v] != value[v];
      best[v] = wins ? value[v] : best[v];
      winner[v] = wins ? tap : winner[v];
    }
  });
  store<typename W::Element, 1>(best, y, item * W::vector);
  if (taps != nullptr) store<typename W::Tap, 1>(winner, taps, item * W::vector);
}

template <class W>
DEVICE void maxpool_backward(typename W::Index item, const void* dy, void* dx, const void* taps) {
  float sum[W::vector] = {};
  each_window<W>(item, [&](typename W::Index offset, int tap, float) {
    float gradient[W::vector], winner[W::vector];
    load<typename W::Element, 1>(gradient, dy, offset);
    load<typename W::Tap, 1>(winner, taps, offset);
    EACH(W::vector) sum[v] += winner[v] == tap ? gradient[v] : 0.F;
  });
  store<typename W::Element, 1>(sum, dx, item * W::vector);
}

template <class W>
DEVICE void avgpool(typename W::Index item, const void* x, void* y) {
  float sum[W::vector] = {};
  each_tap<W>(item, [&](typename W::Index offset, int) {
    float value[W::vector];
    load<typename W::Element, 1>(value, x, offset);
    EACH(W::vector) sum[v] += value[v];
  });
  const Pixel<W, true> out(item);
  EACH(W::vector) sum[v] *= share<W>(out.layer, out.row, out.column);
  store<typename W::Element, 1>(sum, y, item * W::vector);
}

template <class W>
DEVICE void avgpool_backward(typename W::Index item, const void* dy, void* dx) {
  float sum[W::vector] = {};
  each_window<W>(item, [&](typename W::Index offset, int, float weight) {
    float gradient[W::vector];
    load<typename W::Element, 1>(gradient, dy, offset);
    EACH(W::vector) sum[v] += gradient[v] * weight;
  });
  store<typename W::Element, 1>(sum, dx, item * W::vector);
}
