#pragma once

// Matrix products over tensors with any strides, which is also what convolutions are. They share no code with a
// backend.

#include <cstdint>
#include <span>
#include <vector>

#include "graph/reference/values.hpp"

namespace tbench {

/// A loop, and how far each of its steps moves in the factors `a` and `b` and in the result `c`.
struct Loop {
  int64_t size;
  int64_t a = 0;
  int64_t b = 0;
  int64_t c = 0;
};

/// Nested loops, outermost first.
using Loops = std::vector<Loop>;

int64_t trips_of(const Loops& loops);
/// Where the trips from `first` on are in one of the three tensors.
void offsets_of(const Loops& loops, int64_t Loop::* tensor, int64_t first, std::span<int64_t> offsets);

/// c += a * b, summed over `depth`. Rows don't move in `b`, columns don't move in `a`, and depth doesn't move in `c`.
struct Contraction {
  Loops batch, rows, columns, depth;
  Loop start{1};  ///< the first element of each tensor
};

/// Uses the OpenMP team. `squares`, laid out like `c`, gains the squares of some of each element's terms.
void contract(const Contraction& contraction, const Values& a, const Values& b, float* c, float* squares);
void contract(const Contraction& contraction, const double* a, const double* b, double* c);

}  // namespace tbench
