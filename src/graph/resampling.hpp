#pragma once

// `pad`, `interpolate`, `slice` and their gradients all take each output from a few inputs, one axis independently of
// the others. This is that map.

#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace tbench {

struct Tap {
  int64_t from;
  double weight;
};

/// For each position of the output along one axis, its taps. Empty where the axis stays as it is.
struct AxisMap {
  std::vector<int64_t> starts;  ///< each position's first tap, then the end
  std::vector<Tap> taps;

  bool is_identity() const { return starts.empty(); }
  std::span<const Tap> operator[](int64_t position) const {
    return {taps.begin() + starts[position], taps.begin() + starts[position + 1]};
  }
};

/// An output is the sum over each combination of its axes' taps, with their weights multiplied.
struct Resampling {
  std::vector<AxisMap> axes;
  double fill = 0;  ///< for an output that has no tap on some axis

  /// Whether each output is one input, or `fill`.
  bool only_selects() const;
};

/// The shape that `pad` or `interpolate` gives. It builds no map, and throws a KeyError where the keys don't fit.
Shape resampled_shape_of(const Graph& graph, const Node& node);
Resampling resampling_of(const Graph& graph, const Node& node);

/// Keys's kernel, by default with the slope that PyTorch and OpenCV take.
double cubic_weight(double distance, double slope = -0.75);

/// Throws a KeyError for `key` if an axis of this size is too long for a map.
void require_mappable(double size, const char* key);

}  // namespace tbench
