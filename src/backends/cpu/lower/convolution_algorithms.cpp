#include "backends/cpu/lower/convolution_algorithms.hpp"

#include <algorithm>

#include "backends/cpu/lower/tiled.hpp"
#include "backends/cpu/tiled/depthwise.hpp"

namespace tbench::cpu {
namespace {

constexpr std::string_view kWinograd2 = "winograd2";
constexpr std::string_view kWinograd4 = "winograd4";

// Costs are in the time of one multiply-add of a vector's lane, on a typical core.
constexpr double kFetchCost = 13;      ///< of a weight, from memory
constexpr double kTransformCost = 14;  ///< of an element of a transformed tile

bool all_are(std::span<const int64_t> sizes, int64_t value) {
  return std::ranges::count(sizes, value) == std::ssize(sizes);
}

bool is_pointwise(const Window& window) {
  return window.taps() == 1 && all_are(window.stride, 1) && all_are(window.pad_before, 0) &&
         all_are(window.pad_after, 0) && window.groups == 1;
}

/// A video's frames count as images, where the window stays within each.
bool suits_winograd(const Window& window) {
  const size_t axes = window.axes();
  const auto is_small = [](int64_t pad) { return pad <= 2; };
  return axes >= 2 && window.groups == 1 && window.taps() == 9 && all_are(std::span(window.kernel).last(2), 3) &&
         all_are(window.stride, 1) && all_are(window.dilation, 1) &&
         (axes == 2 || window.pad_before[0] + window.pad_after[0] == 0) &&
         std::ranges::all_of(window.pad_before, is_small) && std::ranges::all_of(window.pad_after, is_small) &&
         std::min(window.input[1], window.output[1]) >= Winograd::kLeastChannels;
}

/// Fetching weights overlaps with the arithmetic, but only in part.
double cost_of_product(double multiply_adds, double weights, bool filters_change) {
  const double fetching = weights * kFetchCost;
  return std::max(multiply_adds, fetching) + std::min(multiply_adds, fetching) / 4 + (filters_change ? fetching : 0);
}

double cost_of_winograd(const Winograd& sizes, bool filters_change) {
  const auto places = static_cast<double>(sizes.places());
  return cost_of_product(sizes.multiply_adds(), places * sizes.x.channels * sizes.y.channels, filters_change) +
         kTransformCost * places * sizes.tiles() * (sizes.x.channels + sizes.y.channels);
}

std::vector<std::string_view> direct_algorithms(const Window& window, OpKind kind) {
  if (kind != OpKind::convolution && !is_pointwise(window)) return {kByOnednn};
  if (has_depthwise_kernel(window)) return {kTiled, kByOnednn};
  if (window.groups > 1 && window.filters_per_group() < 4) return {kByOnednn};
  const int64_t columns = kind == OpKind::convolution_backward_data ? window.input[1] : window.filters_per_group();
  // Tiles need a copy of the image with its padding, which only pays where oneDNN has few channels to work on.
  const bool is_padded = !all_are(window.pad_before, 0) || !all_are(window.pad_after, 0);
  const bool suits = window.groups > 1 ||
                     ((!is_padded || window.input[1] < Winograd::kLeastChannels) && 2 * columns >= tile_math().lanes);
  return suits ? std::vector{kTiled, kByOnednn} : std::vector{kByOnednn, kTiled};
}

}  // namespace

bool expands_for_depthwise(const Graph& graph, const Group& first, const Group& second) {
  constexpr int64_t kStaysInCache = 512 << 10;  // bytes
  const Node &pointwise = graph.nodes[first[0]], &depthwise = graph.nodes[second[0]];
  if (!pointwise.is(OpKind::convolution)) return false;
  const auto has_operand = [](const EpilogueStep& step) { return step.operand != kNone; };
  const Window window = window_of(graph, depthwise);
  return graph.input(depthwise, 0).bytes() > kStaysInCache && is_all_f32(graph, first) && is_all_f32(graph, second) &&
         is_pointwise(window_of(graph, pointwise)) && graph.input(pointwise, 0).shape[1] > kChannelsOfPhoto &&
         std::ranges::none_of(epilogue_of(graph, first), has_operand) && has_depthwise_kernel(window) &&
         window.dilation[0] == 1;
}

bool gates_pointwise(const Graph& graph, const Group& first, const Group& second) {
  const Node &repeat = graph.nodes[first[0]], &product = graph.nodes[first.back()], &pointwise = graph.nodes[second[0]];
  if (first.size() != 2 || !repeat.is(OpKind::broadcast) || !product.applies(Function::mul) ||
      product.inputs.size() != 2 || product.inputs[0] == product.inputs[1])
    return false;
  const Window window = window_of(graph, pointwise);
  Shape factor_for_channel(window.input.size(), 1);
  std::copy_n(window.input.begin(), 2, factor_for_channel.begin());
  const bool weights_are_fewer = 2 * window.output[1] <= plane_size(window.input);
  return repeat.params.integers("from") == factor_for_channel && weights_are_fewer && is_pointwise(window) &&
         window.input[1] > kChannelsOfPhoto && is_all_f32(graph, first) && is_all_f32(graph, second) &&
         is_fixed(graph, pointwise.inputs[1]) && (graph.layout == Layout::nhwc || !is_lone_convolution(graph));
}

std::optional<Winograd> winograd_of(const Window& window, OpKind kind, std::string_view algorithm) {
  if (algorithm != kWinograd2 && algorithm != kWinograd4) return std::nullopt;
  const size_t top = window.axes() - 2;
  const auto side_of = [&](const Shape& image) { return Winograd::Side{image[2 + top], image[3 + top], image[1]}; };
  Winograd sizes{algorithm == kWinograd2 ? 2 : 4, window.input[0] * (top > 0 ? window.input[2] : 1),
                 side_of(window.input),           side_of(window.output),
                 window.pad_before[top],          window.pad_before[top + 1]};
  if (kind != OpKind::convolution_backward_data) return sizes;
  return Winograd{sizes.tile, sizes.images, sizes.y, sizes.x, 2 - sizes.pad_top, 2 - sizes.pad_left};
}

std::vector<std::string_view> convolution_algorithms(const Window& window, OpKind kind, bool filters_change) {
  std::vector<std::string_view> all = direct_algorithms(window, kind);
  if (!suits_winograd(window)) return all.size() > 1 ? all : std::vector<std::string_view>();
  const double weights = 9.0 * window.input[1] * window.output[1];
  const double direct = cost_of_product(weights * window.output[0] * plane_size(window.output), weights, false);
  std::array<std::pair<double, std::string_view>, 2> tiled{{{0, kWinograd4}, {0, kWinograd2}}};
  for (auto& [cost, name] : tiled) cost = cost_of_winograd(winograd_of(window, kind, name).value(), filters_change);
  std::ranges::sort(tiled);
  if (tiled[0].first >= direct) {
    all.push_back(tiled[0].second);
    return all;
  }
  // Each rival takes time to measure, so one that is far behind is left out.
  if (tiled[1].first > 1.4 * tiled[0].first) return {tiled[0].second, kByOnednn};
  return {tiled[0].second, tiled[1].second, kByOnednn};
}

}  // namespace tbench::cpu
