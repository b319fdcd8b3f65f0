#pragma once

// What the float64 references of the ops are written against.

#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/ranks.hpp"
#include "graph/graph.hpp"

namespace tbench {

/// The right value of an element, and how far from it a right kernel may be.
struct Estimate {
  double value = 0;
  double error = 0;
};

/// Computes one element of an output, by its row-major index.
using Evaluator = std::function<Estimate(int output, int64_t index)>;

/// All elements of a tensor, row-major. A backend's stay floats, which halves the memory of a check.
struct Values {
  const float* floats = nullptr;
  const double* doubles = nullptr;
  std::shared_ptr<const void> owner;  ///< set where the values are a copy
  double operator[](int64_t index) const { return floats != nullptr ? floats[index] : doubles[index]; }
};

/// An input of a reference. It is computed on demand, so that a sample of a fused group costs only that sample.
class Operand {
 public:
  virtual ~Operand() = default;
  virtual Estimate at(int64_t index) = 0;
  virtual Values all() = 0;
};

/// Relative errors that a right kernel may make.
struct Precision {
  double rounding = 0;      ///< of a stored value
  double accumulation = 0;  ///< of each addition of a sum; n of them add up as the root of n
  double underflow = 0;     ///< absolute: results under the smallest normal number may be flushed

  double of_sum(int64_t terms) const { return rounding + accumulation * std::sqrt(static_cast<double>(terms)); }
};

struct ReferenceCall {
  const Graph& graph;
  const Node& node;
  std::vector<Operand*> inputs;
  Precision precision;
  Ranks* ranks;  ///< null in a single process

  const Shape& input_shape(size_t index) const { return graph.input(node, index).shape; }
  const Shape& output_shape(size_t index = 0) const { return graph.output(node, index).shape; }
};

}  // namespace tbench
