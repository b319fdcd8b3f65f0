#pragma once

// What the float64 references of the ops are written against.

#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/ranks.hpp"
#include "graph/graph.hpp"
#include "graph/reference/values.hpp"

namespace tbench {

/// The error of an element that the data leaves open: right kernels differ on it, as after an overflow.
constexpr double kOpen = INFINITY;

/// The right value of an element, and how far from it a right kernel may be.
struct Estimate {
  double value = 0;
  double error = 0;
};

/// Room for the estimates of some neighbouring elements, by row-major index.
struct Stretch {
  static constexpr int64_t kLongest = 512;  // a fused group's stretches stay in the first-level cache

  int64_t first;
  int64_t count;
  double* values;
  double* errors;

  Estimate operator[](int64_t place) const { return {values[place], errors[place]}; }
  void set(int64_t place, Estimate estimate) const {
    values[place] = estimate.value;
    errors[place] = estimate.error;
  }
};

class StretchBuffer {
 public:
  Stretch at(int64_t first, int64_t count) { return {first, count, room_.data(), room_.data() + Stretch::kLongest}; }

 private:
  std::vector<double> room_ = std::vector<double>(2 * Stretch::kLongest);
};

/// Fills a stretch of one of a node's outputs. Each thread calls a copy of its own.
using Evaluator = std::function<void(int output, const Stretch&)>;

/// For an evaluator that calls do not change: its copies share what it holds.
template <class Fill>
Evaluator shared_by_threads(Fill fill) {
  return [shared = std::make_shared<const Fill>(std::move(fill))](int output, const Stretch& stretch) {
    (*shared)(output, stretch);
  };
}

/// From a function that takes an output and an index, and gives an Estimate. Threads share it unless it is mutable.
template <class Element>
Evaluator element_by_element(Element element) {
  const auto fill = [](auto& each, int output, const Stretch& stretch) {
    for (int64_t i = 0; i < stretch.count; ++i) stretch.set(i, each(output, stretch.first + i));
  };
  if constexpr (std::is_invocable_v<const Element&, int, int64_t>) {
    return shared_by_threads(std::bind_front(fill, std::move(element)));
  } else {
    return [fill, own = std::move(element)](int output, const Stretch& stretch) mutable { fill(own, output, stretch); };
  }
}

/// An input of a reference. It is computed on demand, so that a fused group needs no room for what stays inside it.
class Operand {
 public:
  virtual ~Operand() = default;
  /// The team's threads may call it at once.
  virtual void read(const Stretch& stretch) = 0;
  /// Only while a reference is being made, since it uses the team itself.
  virtual Values all() = 0;
  /// The errors of those, after `all`; null where they are exact.
  virtual const float* all_errors() const { return nullptr; }

  Estimate at(int64_t index) {
    Estimate estimate;
    read({index, 1, &estimate.value, &estimate.error});
    return estimate;
  }
};

/// The errors that a right kernel may make.
struct Precision {
  /// Absolute: arithmetic in f32 may give 0 for less. Exponentials do so a little above the smallest normal number.
  static constexpr double kFlushed = 0x1p-124;

  double rounding = 0;      ///< relative, of a stored value
  double accumulation = 0;  ///< relative, of each addition of a sum; n of them add up as the root of n
  double underflow = 0;     ///< absolute, of a stored value
  double largest = 0;       ///< that can be stored
  /// Relative, and part of `rounding`: what the first input brings along where the same kernel computed it.
  double of_first_input = 0;
  /// Of a convolution that mixes the inputs of a tile; relative to the largest input and the largest filter.
  double tile_rounding = 0;
  /// A library's kernel has its own ways with NaN, infinity and subnormal numbers.
  bool library = false;
  /// For a tensor as a whole, where the errors of a chain of roundings do not all fall the same way.
  bool typical = false;

  double of_sum(int64_t terms) const { return rounding + accumulation * std::sqrt(static_cast<double>(terms)); }
};

struct ReferenceCall {
  const Graph& graph;
  const Node& node;
  std::vector<Operand*> inputs;
  Precision precision;
  Ranks* ranks;  ///< null in a single process
  /// Asks an op that `screens` for all elements at once: in f32, with errors no larger than the float64 ones.
  bool screening = false;

  const Shape& input_shape(size_t index) const { return graph.input(node, index).shape; }
  const Shape& output_shape(size_t index = 0) const { return graph.output(node, index).shape; }
};

}  // namespace tbench
