#include "graph/reference/ops.hpp"
#include "graph/reference/sum.hpp"
#include "graph/resampling.hpp"

namespace tbench::ops {
namespace {

/// Finds the inputs of one output after another.
class TapFinder {
 public:
  explicit TapFinder(const ReferenceCall& call)
      : resampling(resampling_of(call.graph, call.node)), input_(call.input_shape(0)), output_(call.output_shape()) {}

  /// Each `from` is an index of the input.
  std::span<const Tap> taps_of(int64_t index) {
    taps_ = {{0, 1}};
    int64_t stride = 1;
    for (size_t axis = output_.size(); axis-- > 0; index /= output_[axis], stride *= input_[axis]) {
      const Tap same{index % output_[axis], 1};
      const AxisMap& map = resampling.axes[axis];
      std::swap(taps_, inner_);
      taps_.clear();
      for (const Tap& outer : map.is_identity() ? std::span(&same, 1) : map[same.from]) {
        for (const Tap& tap : inner_) taps_.push_back({outer.from * stride + tap.from, outer.weight * tap.weight});
      }
    }
    return taps_;
  }

  Resampling resampling;

 private:
  Shape input_, output_;
  std::vector<Tap> taps_, inner_;
};

}  // namespace

Evaluator resampling_reference(const ReferenceCall& call) {
  TapFinder finder(call);
  const Precision& precision = call.precision;
  // A kernel may work out positions in f32, which moves each weight by a rounding of the axis's length.
  double of_weights = 0;
  for (size_t axis = 0; axis < finder.resampling.axes.size(); ++axis) {
    const auto is_fraction = [](const Tap& tap) { return tap.weight != 1; };
    if (std::ranges::any_of(finder.resampling.axes[axis].taps, is_fraction))
      of_weights += precision.accumulation * std::max(call.input_shape(0)[axis], call.output_shape()[axis]);
  }
  return element_by_element([=, &x = *call.inputs[0]](int, int64_t index) mutable -> Estimate {
    const std::span<const Tap> taps = finder.taps_of(index);
    if (taps.empty()) return {finder.resampling.fill, 0};
    Sum sum{.repetition = 1};  // too few terms for that to be worth finding out
    double sizes = 0;
    double carried = 0;
    for (const auto& [from, weight] : taps) {
      const auto [value, error] = x.at(from);
      sum.add(weight * value);
      sizes += std::fabs(value);
      carried += weight != 0 ? std::fabs(weight) * error : 0;
    }
    if (taps.size() == 1 && taps[0].weight == 1)
      return {sum.value, carried + (std::isfinite(sizes) ? precision.rounding * sizes : 0)};
    const Estimate estimate = sum.estimate(precision);
    return {estimate.value, estimate.error + carried + (std::isfinite(sizes) ? of_weights * sizes : 0)};
  });
}

}  // namespace tbench::ops
