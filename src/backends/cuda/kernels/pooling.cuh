// Pooling over NHWC tensors. A thread has `W::vector` channels of one pixel; W also holds the window's sizes.

// A thread's place in a tensor of `Height` x `Width` pixels.
template <class W, int Height, int Width>
struct Pixel {
  using Index = typename W::Index;
  static constexpr Index kVectors = W::channels / W::vector;

  DEVICE explicit Pixel(Index item)
      : image(item / kVectors / Width / Height),
        row(item / kVectors / Width % Height),
        column(item / kVectors % Width),
        channel(item % kVectors * W::vector) {}

  DEVICE Index in_input(int at_row, int at_column) const {
    return ((image * W::height + at_row) * W::width + at_column) * W::channels + channel;
  }
  DEVICE Index in_output(int at_row, int at_column) const {
    return ((image * W::out_height + at_row) * W::out_width + at_column) * W::channels + channel;
  }

  Index image;
  int row, column;
  Index channel;
};

// Calls `visit(offset in x, tap)` for each pixel in the window of an output.
template <class W, class Visit>
DEVICE void each_tap(typename W::Index item, Visit visit) {
  const Pixel<W, W::out_height, W::out_width> out(item);
  for (int down = 0; down < W::kernel_height; ++down) {
    for (int across = 0; across < W::kernel_width; ++across) {
      const int row = out.row * W::stride_height - W::pad_top + down;
      const int column = out.column * W::stride_width - W::pad_left + across;
      if (row < 0 || row >= W::height || column < 0 || column >= W::width) continue;
      visit(out.in_input(row, column), down * W::kernel_width + across);
    }
  }
}

// Calls `visit(offset in y, tap, row, column)` for each output whose window holds an input pixel.
template <class W, class Visit>
DEVICE void each_window(typename W::Index item, Visit visit) {
  const Pixel<W, W::height, W::width> in(item);
  for (int down = (in.row + W::pad_top) % W::stride_height; down < W::kernel_height; down += W::stride_height) {
    for (int across = (in.column + W::pad_left) % W::stride_width; across < W::kernel_width;
         across += W::stride_width) {
      const int row = (in.row + W::pad_top - down) / W::stride_height;
      const int column = (in.column + W::pad_left - across) / W::stride_width;
      if (row < 0 || row >= W::out_height || column < 0 || column >= W::out_width) continue;
      visit(in.in_output(row, column), down * W::kernel_width + across, row, column);
    }
  }
}

DEVICE int overlap(int first, int length, int size) {
  return (first + length < size ? first + length : size) - (first > 0 ? first : 0);
}

// The weight of each pixel in the average of an output.
template <class W>
DEVICE float share(int row, int column) {
  if (W::counts_padding) return 1.F / (W::kernel_height * W::kernel_width);
  return 1.F / (overlap(row * W::stride_height - W::pad_top, W::kernel_height, W::height) *
                overlap(column * W::stride_width - W::pad_left, W::kernel_width, W::width));
}

// Of equal values the first wins, as in PyTorch. `taps` may be null.
template <class W>
DEVICE void maxpool2d(typename W::Index item, const void* x, void* y, void* taps = nullptr) {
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
DEVICE void maxpool2d_backward(typename W::Index item, const void* dy, void* dx, const void* taps) {
  float sum[W::vector] = {};
  each_window<W>(item, [&](typename W::Index offset, int tap, int, int) {
    float gradient[W::vector], winner[W::vector];
    load<typename W::Element, 1>(gradient, dy, offset);
    load<typename W::Tap, 1>(winner, taps, offset);
    EACH(W::vector) sum[v] += winner[v] == tap ? gradient[v] : 0.F;
  });
  store<typename W::Element, 1>(sum, dx, item * W::vector);
}

template <class W>
DEVICE void avgpool2d(typename W::Index item, const void* x, void* y) {
  float sum[W::vector] = {};
  each_tap<W>(item, [&](typename W::Index offset, int) {
    float value[W::vector];
    load<typename W::Element, 1>(value, x, offset);
    EACH(W::vector) sum[v] += value[v];
  });
  const Pixel<W, W::out_height, W::out_width> out(item);
  EACH(W::vector) sum[v] *= share<W>(out.row, out.column);
  store<typename W::Element, 1>(sum, y, item * W::vector);
}

template <class W>
DEVICE void avgpool2d_backward(typename W::Index item, const void* dy, void* dx) {
  float sum[W::vector] = {};
  each_window<W>(item, [&](typename W::Index offset, int, int row, int column) {
    float gradient[W::vector];
    load<typename W::Element, 1>(gradient, dy, offset);
    EACH(W::vector) sum[v] += gradient[v] * share<W>(row, column);
  });
  store<typename W::Element, 1>(sum, dx, item * W::vector);
}
