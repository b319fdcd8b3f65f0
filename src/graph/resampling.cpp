#include "graph/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "graph/geometry.hpp"
#include "graph/op.hpp"

namespace tbench {
namespace {

bool interpolates(const Node& node) { return node.op->images == Images::always; }

/// The key's sizes are for the last axes.
Shape margins_of(const Graph& graph, const Node& node, const char* key) {
  const Shape& shape = graph.input(node, 0).shape;
  Shape margins = node.params.has(key) ? node.params.integers(key) : Shape{};
  if (margins.size() > shape.size())
    throw KeyError(key, "it has {} sizes, and the input {} has fewer axes", margins.size(), shape_text(shape));
  margins.insert(margins.begin(), shape.size() - margins.size(), 0);
  return margins;
}

Shape padded_shape(const Graph& graph, const Node& node) {
  Shape shape = graph.input(node, 0).shape;
  for (const char* key : {"before", "after"}) {
    const Shape margins = margins_of(graph, node, key);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t size = graph.input(node, 0).shape[axis];
      if (margins[axis] == 0) continue;
      if (node.params.text("mode") == "reflect" && margins[axis] >= size)
        throw KeyError(key, "an axis of {} can reflect at most {}", size, size - 1);
      require_mappable(std::max(margins[axis], size), key);
      shape[axis] += margins[axis];
    }
  }
  if (std::ranges::min(shape) < 1) throw KeyError("before", "negative sizes cut off all of an axis");
  return shape;
}

Shape interpolated_shape(const Graph& graph, const Node& node) {
  Shape shape = graph.input(node, 0).shape;
  if (shape.size() < 3 || shape.size() > 5)
    throw KeyError("shape", "interpolate needs an input of N x C and one to three more axes, not {}",
                   shape_text(shape));
  if (node.params.has("size") == node.params.has("scale"))
    throw KeyError("size", "interpolate needs either `size` or `scale`");
  const char* key = node.params.has("size") ? "size" : "scale";
  Shape sizes = node.params.has("size") ? node.params.integers("size") : Shape{};
  if (sizes.size() == 1) sizes.resize(shape.size() - 2, sizes[0]);
  if (!sizes.empty() && sizes.size() != shape.size() - 2)
    throw KeyError(key, "give one size, or one for each of the input's last {} axes", shape.size() - 2);
  for (size_t axis = 2; axis < shape.size(); ++axis) {
    const double size = sizes.empty() ? std::floor(shape[axis] * node.params.number("scale")) : sizes[axis - 2];
    if (size < 1) throw KeyError(key, "it leaves nothing of an axis of {}", shape[axis]);
    require_mappable(std::max<double>(size, shape[axis]), key);
    shape[axis] = static_cast<int64_t>(size);
  }
  if (node.params.flag("align_corners") && node.params.text("mode") == "nearest")
    throw KeyError("align_corners", "it is for `mode: linear` and `mode: cubic`");
  return shape;
}

/// `add_taps(position, taps)` appends the taps of one output.
AxisMap map_of(int64_t outputs, const auto& add_taps) {
  AxisMap map{{0}};
  for (int64_t position = 0; position < outputs; ++position) {
    add_taps(position, map.taps);
    map.starts.push_back(std::ssize(map.taps));
  }
  return map;
}

AxisMap padding_map(int64_t inputs, int64_t outputs, int64_t before, const std::string& mode) {
  if (before == 0 && inputs == outputs) return {};
  return map_of(outputs, [&](int64_t position, std::vector<Tap>& taps) {
    const int64_t from = position - before;
    const int64_t edge = std::clamp<int64_t>(from, 0, inputs - 1);
    if (from == edge || mode != "constant") taps.push_back({mode == "reflect" ? 2 * edge - from : edge, 1});
  });
}

AxisMap interpolation_map(int64_t inputs, int64_t outputs, const Params& params) {
  if (inputs == outputs) return {};
  const std::string mode = params.text("mode");
  const bool aligns_corners = params.flag("align_corners");
  const double step = params.has("scale") ? 1 / params.number("scale") : static_cast<double>(inputs) / outputs;
  return map_of(outputs, [&](int64_t position, std::vector<Tap>& taps) {
    const auto add = [&](double from, double weight) {
      if (weight != 0) taps.push_back({std::clamp<int64_t>(std::llround(from), 0, inputs - 1), weight});
    };
    // PyTorch takes this product in f32, which decides some positions.
    if (mode == "nearest") return add(std::floor(static_cast<float>(position) * static_cast<float>(step)), 1);
    const double centre =
        aligns_corners ? position * (inputs - 1.0) / std::max<int64_t>(outputs - 1, 1) : (position + 0.5) * step - 0.5;
    const int reach = mode == "cubic" ? 2 : 1;
    for (int tap = 1 - reach; tap <= reach; ++tap) {
      const double from = std::floor(centre) + tap;
      add(from, reach == 2 ? cubic_weight(std::fabs(from - centre)) : 1 - std::fabs(from - centre));
    }
  });
}

AxisMap transposed(const AxisMap& map, int64_t inputs) {
  if (map.is_identity()) return {};
  AxisMap turned{std::vector<int64_t>(inputs + 1), std::vector<Tap>(map.taps.size())};
  for (const Tap& tap : map.taps) ++turned.starts[tap.from + 1];
  std::partial_sum(turned.starts.begin(), turned.starts.end(), turned.starts.begin());
  std::vector<int64_t> next = turned.starts;
  for (int64_t position = 0; position + 1 < std::ssize(map.starts); ++position) {
    for (const Tap& tap : map[position]) turned.taps[next[tap.from]++] = {position, tap.weight};
  }
  return turned;
}

}  // namespace

double cubic_weight(double distance, double slope) {
  if (distance <= 1) return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1;
  return slope * (((distance - 5) * distance + 8) * distance - 4);
}

void require_mappable(double size, const char* key) {
  if (size > 1 << 24) throw KeyError(key, "an axis of {} is past the limit of 2^24 for this op; split it in two", size);
}

bool Resampling::only_selects() const {
  return std::ranges::all_of(axes, [](const AxisMap& map) {
    const auto has_several = [](int64_t start, int64_t next) { return next - start > 1; };
    return std::ranges::adjacent_find(map.starts, has_several) == map.starts.end() &&
           std::ranges::all_of(map.taps, [](const Tap& tap) { return tap.weight == 1; });
  });
}

Shape resampled_shape_of(const Graph& graph, const Node& node) {
  return interpolates(node) ? interpolated_shape(graph, node) : padded_shape(graph, node);
}

Resampling resampling_of(const Graph& graph, const Node& any_node) {
  const Node& node = defining_node(graph, any_node);
  const Shape& input = graph.input(node, 0).shape;
  const Shape& output = graph.output(node).shape;
  Resampling resampling{std::vector<AxisMap>(input.size())};
  if (node.is(OpKind::slice)) {
    const SliceBounds slice = slice_of(graph, node);
    resampling.axes[slice.axis] = map_of(slice.length, [&](int64_t position, std::vector<Tap>& taps) {
      taps.push_back({slice.start + position * slice.step, 1});
    });
  } else if (interpolates(node)) {
    for (size_t axis = 2; axis < input.size(); ++axis)
      resampling.axes[axis] = interpolation_map(input[axis], output[axis], node.params);
  } else {
    const Shape before = margins_of(graph, node, "before");
    for (size_t axis = 0; axis < input.size(); ++axis)
      resampling.axes[axis] = padding_map(input[axis], output[axis], before[axis], node.params.text("mode"));
    if (!any_node.op->is_gradient) resampling.fill = round_to(graph.output(node).dtype, node.params.number("value"));
  }
  for (size_t axis = 0; any_node.op->is_gradient && axis < input.size(); ++axis)
    resampling.axes[axis] = transposed(resampling.axes[axis], input[axis]);
  return resampling;
}

}  // namespace tbench
