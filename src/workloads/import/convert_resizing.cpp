// Resize has more modes than PyTorch's `interpolate`. Where the two take the same taps, that op does the work, and
// otherwise each axis is a lookup or a product with a matrix of weights.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "graph/builder.hpp"
#include "graph/resampling.hpp"
#include "workloads/import/call.hpp"
#include "workloads/layers.hpp"

namespace tbench::onnx {
namespace {

constexpr int64_t kLongestResized = 1 << 14;

/// The weight of each input that has one.
using Blend = std::map<int64_t, double>;

struct ResizedAxis {
  int64_t inputs, outputs;
  double scale;
};

class Resizer {
 public:
  explicit Resizer(Call& call)
      : mode(call.text("mode", "nearest")),
        coordinates(
            call.text("coordinate_transformation_mode", call.operation.opset < 11 ? "asymmetric" : "half_pixel")),
        is_old_(call.operation.opset < 11),
        rounding_(call.text("nearest_mode", is_old_ ? "floor" : "round_prefer_floor")),
        cubic_(call.number("cubic_coeff_a", -0.75)),
        excludes_outside_(call.integer("exclude_outside", 0) != 0),
        smooths_(call.integer("antialias", 0) != 0) {
    call.ignore({"extrapolation_value"});  // which is for cropping
    if (mode != "nearest" && mode != "linear" && mode != "cubic") throw UsageError("it has the mode '{}'", mode);
  }

  /// For each output.
  std::vector<Blend> blends(const ResizedAxis& axis) const {
    if (is_old_ && axis.scale < 1 && mode == "nearest") throw UsageError("before opset 11, shrinking is not defined");
    std::vector<Blend> all;
    for (int64_t position = 0; position < axis.outputs; ++position) {
      if (mode == "nearest") {
        // Runtimes work in f32, whose rounding decides ties.
        all.push_back({{std::clamp<int64_t>(nearest(centre_of<float>(axis, position)), 0, axis.inputs - 1), 1}});
      } else {
        all.push_back(around(axis, centre_of<double>(axis, position)));
      }
    }
    return all;
  }

  const std::string mode, coordinates;

 private:
  template <class Real>
  double centre_of(const ResizedAxis& axis, int64_t output) const {
    const auto position = static_cast<Real>(output), scale = static_cast<Real>(axis.scale);
    const double width = axis.scale * axis.inputs;
    const Real halfway = (position + Real{0.5}) / scale - Real{0.5};
    if (coordinates == "half_pixel") return halfway;
    if (coordinates == "pytorch_half_pixel") return axis.outputs > 1 ? halfway : 0;
    if (coordinates == "half_pixel_symmetric") return halfway + axis.inputs / 2.0 * (1 - axis.outputs / width);
    if (coordinates == "asymmetric") return position / scale;
    if (coordinates == "tf_half_pixel_for_nn") return halfway + 0.5;
    if (coordinates != "align_corners") throw UsageError("tbench does not take the coordinates '{}'", coordinates);
    if (std::fabs(width - axis.outputs) > 1e-4)
      throw UsageError("runtimes differ on `align_corners` where a scale gives no whole size");
    return position * (axis.inputs - 1) / std::max<int64_t>(axis.outputs - 1, 1);
  }

  int64_t nearest(double centre) const {
    const double rounded = static_cast<float>(centre);
    if (rounding_ == "floor") return std::llround(std::floor(rounded));
    if (rounding_ == "ceil") return std::llround(std::ceil(rounded));
    return std::llround(rounding_ == "round_prefer_ceil" ? std::floor(rounded + 0.5) : std::ceil(rounded - 0.5));
  }

  Blend around(const ResizedAxis& axis, double centre) const {
    const double stretch = smooths_ ? std::max(1 / axis.scale, 1.0) : 1;
    const double reach = stretch * (mode == "cubic" ? 2 : 1);
    Blend blend;
    double total = 0;
    for (int64_t from = std::llround(std::floor(centre - reach)) + 1; from < centre + reach; ++from) {
      if (excludes_outside_ && (from < 0 || from >= axis.inputs)) continue;
      const double distance = std::fabs(from - centre) / stretch;
      const double weight = mode == "cubic" ? cubic_weight(distance, cubic_) : 1 - distance;
      blend[std::clamp<int64_t>(from, 0, axis.inputs - 1)] += weight;
      total += weight;
    }
    for (auto& [from, weight] : blend) weight /= total;
    return blend;
  }

  bool is_old_;
  std::string rounding_;
  double cubic_;
  bool excludes_outside_, smooths_;
};

std::vector<ResizedAxis> resized_axes(Call& call) {
  const Shape& shape = call[0]->shape;
  const Shape axes = axes_among(call[0]->rank(), call.integers("axes", axis_range(0, call[0]->rank())));
  const std::string policy = call.text("keep_aspect_ratio_policy", "stretch");
  const bool has_sizes = call.has(3) && call[3]->elements() > 0;
  std::vector<double> scales = call.has("scales")
                                   ? call.get<std::vector<double>>("scales")
                                   : numbers_of(call[has_sizes ? 3 : (call.operation.opset < 11 ? 1 : 2)]);
  if (scales.size() != axes.size() || axes.empty() || call[0]->elements() == 0)
    throw UsageError("it needs a size for each axis");
  for (size_t place = 0; has_sizes && place < axes.size(); ++place) scales[place] /= shape[axes[place]];
  if (has_sizes && policy != "stretch")
    std::ranges::fill(scales, policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales));
  std::vector<ResizedAxis> all;
  for (const int64_t size : shape) all.push_back({size, size, 1});
  for (size_t place = 0; place < axes.size(); ++place) {
    ResizedAxis& axis = all[axes[place]];
    axis.scale = scales[place];
    const double width = axis.scale * axis.inputs;
    const double outputs = has_sizes ? std::round(width) : std::floor(static_cast<float>(width));
    if (axis.scale != 1 && !(outputs >= 1 && std::max<double>(outputs, axis.inputs) <= kLongestResized))
      throw UsageError("it resizes {} to {}, and the limit is {}", axis.inputs, outputs, kLongestResized);
    axis.outputs = static_cast<int64_t>(outputs);
  }
  return all;
}

using BlendsByAxis = std::map<int64_t, std::vector<Blend>>;

bool takes_the_same_taps(const Term* x, const Params& keys, const Shape& shape, const BlendsByAxis& wanted) {
  Graph trial;
  const TensorId result = apply(trial, "", "interpolate", {add_input(trial, "x", x->shape)}, keys);
  if (trial.tensors[result].shape != shape) return false;
  const Resampling resampling = resampling_of(trial, trial.nodes[0]);
  for (const auto& [axis, blends] : wanted) {
    if (resampling.axes[axis].is_identity()) return false;
    for (int64_t position = 0; position < std::ssize(blends); ++position) {
      Blend apart = blends[position];
      for (const Tap& tap : resampling.axes[axis][position]) apart[tap.from] -= tap.weight;
      if (std::ranges::any_of(apart, [](const auto& tap) { return std::fabs(tap.second) > 1e-5; })) return false;
    }
  }
  return true;
}

Term* resized_along(Term* x, int64_t axis, const std::vector<Blend>& blends, bool only_picks) {
  const int64_t outputs = std::ssize(blends);
  if (only_picks) {
    return take(x, axis,
                table(*x->all, DType::i64, {outputs}, [=](int64_t i) -> double { return blends[i].begin()->first; }));
  }
  Term* const weights = table(*x->all, x->dtype, {x->shape[axis], outputs}, [=](int64_t index) {
    const Blend& blend = blends[index % outputs];
    return blend.contains(index / outputs) ? blend.at(index / outputs) : 0;
  });
  return move_axis(matmul(move_axis(x, axis, x->rank() - 1), weights), x->rank() - 1, axis);
}

TermList convert_resize(Call& call) {
  const Resizer resizer(call);
  Term* x = call[0];
  Shape shape;
  BlendsByAxis blends;
  for (const ResizedAxis& axis : resized_axes(call)) {
    if (axis.scale != 1) blends[std::ssize(shape)] = resizer.blends(axis);
    shape.push_back(axis.outputs);
  }
  if (!blends.empty() && is_float(x->dtype) && x->rank() >= 3 && x->rank() <= 5) {
    const bool aligns = resizer.coordinates == "align_corners" && resizer.mode != "nearest";
    const Params keys(
        Json{{"size", sizes_between(shape, 2, x->rank())}, {"mode", resizer.mode}, {"align_corners", aligns}});
    if (takes_the_same_taps(x, keys, shape, blends)) return {inferred("interpolate", {x}, keys)};
  }
  for (const auto& [axis, along] : blends) x = resized_along(x, axis, along, resizer.mode == "nearest");
  return {x};
}

}  // namespace

Converters resizing_converters() { return {{"Resize", convert_resize}, {"Upsample", convert_resize}}; }

}  // namespace tbench::onnx
