#pragma once

// The window that a convolution or a pool slides over one to three axes.

#include <utility>

#include "graph/graph.hpp"

namespace tbench {

/// A transposed convolution has the window of the ordinary one that it undoes, so its result is the window's `input`.
struct Window {
  Shape input;   ///< N x C x ...
  Shape output;  ///< N x C x ...
  /// A size for each axis after the channels. Dilation 1 is dense; `pad_after` includes what `ceil_mode` adds.
  Shape kernel, stride, dilation, pad_before, pad_after;
  int64_t groups = 1;
  /// Whether an average pool divides by the whole window, or else by the taps inside the input.
  bool counts_padding = true;

  size_t axes() const { return kernel.size(); }
  int64_t taps() const { return element_count(kernel); }
  int64_t inputs_per_group() const { return input[1] / groups; }
  int64_t filters_per_group() const { return output[1] / groups; }
  /// From the first tap to the last.
  int64_t span(size_t axis) const { return (kernel[axis] - 1) * dilation[axis] + 1; }
  /// Where an output's first tap falls on the input. It is negative on the padding before.
  int64_t start(size_t axis, int64_t position) const { return position * stride[axis] - pad_before[axis]; }
  /// The first of an output's taps that is inside the input, and the one after the last.
  std::pair<int64_t, int64_t> taps_inside(size_t axis, int64_t position) const;
};

/// Also takes the op's gradient nodes. Throws a KeyError where the keys and inputs don't fit.
Window window_of(const Graph& graph, const Node& node);

/// The elements of one channel of one image.
inline int64_t plane_size(const Shape& image) { return element_count(std::span(image).subspan(2)); }

/// Throws a KeyError unless the node's first input has as many axes as its op needs.
void require_image(const Graph& graph, const Node& node);

}  // namespace tbench
