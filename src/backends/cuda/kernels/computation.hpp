#pragma once

// What generated kernels compute. Elementwise work, copies, reductions, norms and losses are all written in this form,
// so that one generator decides how threads share the work and access memory.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backends/cuda/kernels/kernel.hpp"
#include "backends/cuda/kernels/view.hpp"

namespace tbench::cuda {

/// A view with the computation's rank; an axis of size 1 is repeated. It is read wherever an expression names it.
struct Input {
  std::string name;
  View view;
};

/// `expression` is C++ over floats: the inputs, earlier names, and the functions of `elements.cuh`.
struct Formula {
  std::string name;
  std::string expression;
  std::optional<View> store;
};

struct Total {
  std::string name;
  std::string term;
  std::string combine = "Sum";  ///< or "Max"
};

/// One pass over all elements. Later sweeps can name its `results`, and nothing else of it.
struct Sweep {
  std::vector<Formula> elements;
  std::vector<Total> totals;     ///< over the elements of each row
  std::vector<Formula> results;  ///< once for each row, from the totals
};

struct Computation {
  std::string label;
  Shape shape;
  /// `shape` with 1 on the axes that a row spans.
  Shape rows;
  std::vector<Input> inputs;
  std::vector<Sweep> sweeps;
  /// Whether every view is all of its buffer, so that the last vector may run into the buffer's padding.
  bool whole_buffers = false;
};

/// An input whose value is each element's index along `axis`.
View positions(const Shape& shape, int64_t axis);

/// Gives a new `f32` view with that shape and those strides.
using Scratch = std::function<View(const Shape& shape, const Shape& strides)>;

/// One kernel where there are rows enough to fill the GPU; else blocks share each row, and a sweep takes two kernels.
std::vector<Kernel> generate(const Computation& computation, int multiprocessors, const Scratch& scratch);

}  // namespace tbench::cuda
