// Pools, a plane of an image at a time.
#include <algorithm>
#include <array>

#include "graph/reference/ops.hpp"
#include "graph/reference/sum.hpp"
#include "graph/window.hpp"

namespace tbench::ops {
namespace {

/// Calls `visit(output, places)` for each output of a plane, with the places in the input's plane that it pools.
void for_each_window(const Window& window, const auto& visit) {
  // Along each of three axes, for each output, its first place and how many there are. Missing axes come first.
  std::array<std::vector<std::pair<int64_t, int64_t>>, 3> reach;
  std::array<int64_t, 3> steps{};
  const Shape strides = row_major_strides(window.input);
  for (size_t slot = 0; slot < 3; ++slot) {
    if (slot + window.axes() < 3) {
      reach[slot] = {{0, 1}};
      continue;
    }
    const size_t axis = slot + window.axes() - 3;
    steps[slot] = window.dilation[axis] * strides[2 + axis];
    for (int64_t position = 0; position < window.output[2 + axis]; ++position) {
      const auto [first, end] = window.taps_inside(axis, position);
      reach[slot].emplace_back(window.start(axis, position) * strides[2 + axis] + first * steps[slot], end - first);
    }
  }
  std::vector<int64_t> places(std::min(window.taps(), plane_size(window.input)));
  int64_t output = 0;
  for (const auto& [front, layers] : reach[0]) {
    for (const auto& [top, rows] : reach[1]) {
      for (const auto& [left, columns] : reach[2]) {
        size_t count = 0;
        for (int64_t layer = 0; layer < layers; ++layer) {
          for (int64_t row = 0; row < rows; ++row) {
            const int64_t start = front + layer * steps[0] + top + row * steps[1] + left;
            for (int64_t column = 0; column < columns; ++column) places[count++] = start + column * steps[2];
          }
        }
        visit(output++, std::span<const int64_t>(places.data(), count));
      }
    }
  }
}

/// `compute(plane, estimates)` fills a plane of the output.
Evaluator plane_by_plane(const ReferenceCall& call, const auto& compute) {
  const int64_t size = plane_size(call.output_shape());
  return element_by_element([=, estimates = std::vector<Estimate>(size), first = -size](int, int64_t index) mutable {
    if (index < first || index >= first + size) {
      first = index / size * size;
      compute(index / size, estimates);
    }
    return estimates[index - first];
  });
}

/// The first largest of `places`, or a NaN among them.
int64_t place_of_largest(const Values& x, int64_t start, std::span<const int64_t> places) {
  int64_t best = places[0];
  double largest = -INFINITY;
  for (const int64_t place : places) {
    const double value = x[start + place];
    if (std::isnan(value)) return place;
    best = value > largest ? place : best;
    largest = std::max(largest, value);
  }
  return best;
}

double divisor(const Window& window, std::span<const int64_t> places) {
  return window.counts_padding ? window.taps() : places.size();
}

}  // namespace

Evaluator maxpool_reference(const ReferenceCall& call) {
  const Window window = window_of(call.graph, call.node);
  return plane_by_plane(call, [=, x = call.inputs[0]->all()](int64_t plane, std::span<Estimate> y) {
    const int64_t start = plane * plane_size(window.input);
    for_each_window(window, [&](int64_t output, std::span<const int64_t> places) {
      y[output] = call.inputs[0]->at(start + place_of_largest(x, start, places));
    });
  });
}

Evaluator maxpool_backward_reference(const ReferenceCall& call) {
  const Window window = window_of(call.graph, call.node);
  const double relative = call.precision.of_sum(window.taps());
  return plane_by_plane(call, [=, x = call.inputs[0]->all(), dy = call.inputs[1]->all()](int64_t plane,
                                                                                         std::span<Estimate> dx) {
    const int64_t start = plane * plane_size(window.input);
    const int64_t first_output = plane * plane_size(window.output);
    std::ranges::fill(dx, Estimate{});
    for_each_window(window, [&](int64_t output, std::span<const int64_t> places) {
      const double gradient = dy[first_output + output];
      const int64_t best = place_of_largest(x, start, places);
      const double largest = x[start + best];
      dx[best].value += gradient;
      // A kernel may send the gradient to any of several equal maxima, and it may pass over a NaN.
      const auto may_win = [&](int64_t place) { return !(x[start + place] < largest); };
      const bool tied = std::ranges::count_if(places, may_win) > 1 || largest == -INFINITY;
      const double error = std::isfinite(gradient) ? std::fabs(gradient) * (3 * relative + tied) : (tied ? kOpen : 0);
      for (const int64_t place : tied ? places : std::span(&best, 1)) dx[place].error += may_win(place) ? error : 0;
    });
  });
}

Evaluator avgpool_reference(const ReferenceCall& call) {
  const Window window = window_of(call.graph, call.node);
  return plane_by_plane(call, [=, x = call.inputs[0]->all()](int64_t plane, std::span<Estimate> y) {
    const int64_t start = plane * plane_size(window.input);
    for_each_window(window, [&](int64_t output, std::span<const int64_t> places) {
      const auto terms = [&](int64_t first, std::span<double> some) {
        for (size_t i = 0; i < some.size(); ++i) some[i] = x[start + places[first + i]];
      };
      y[output] = sum_of(places.size(), std::ref(terms)).estimate(call.precision, 1 / divisor(window, places));
    });
  });
}

Evaluator avgpool_backward_reference(const ReferenceCall& call) {
  const Window window = window_of(call.graph, call.node);
  return plane_by_plane(call, [=, dy = call.inputs[0]->all()](int64_t plane, std::span<Estimate> dx) {
    std::vector<Sum> sums(dx.size(), {.repetition = 1});  // too few terms for that to be worth finding out
    for_each_window(window, [&](int64_t output, std::span<const int64_t> places) {
      const double share = dy[plane * plane_size(window.output) + output] / divisor(window, places);
      for (const int64_t place : places) sums[place].add(share);
    });
    std::ranges::transform(sums, dx.begin(), [&](const Sum& sum) { return sum.estimate(call.precision); });
  });
}

}  // namespace tbench::ops
