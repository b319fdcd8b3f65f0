#pragma once

// Sums in float64, with what is needed to say how far a kernel's sum in f32 may be from them.

#include <cmath>
#include <cstdint>
#include <functional>
#include <span>

#include "graph/reference/reference.hpp"

namespace tbench {

struct Sum {
  static constexpr int64_t kBlock = 256;  ///< the most terms that `sum_of` asks for at a time

  double value = 0;
  double squares = 0;
  double peak = 0;  ///< the largest partial sum
  int64_t terms = 0;
  double repetition = 0;  ///< see `repetition_of`

  /// For a few terms. It does not look for equal ones.
  void add(double term) {
    value += term;
    squares += term * term;
    peak = std::fmax(peak, std::fabs(value));
    ++terms;
  }

  /// The size that errors are relative to, which stays large where the terms cancel.
  double magnitude() const { return peak + 2 * std::sqrt(squares); }
  /// Relative to `peak`. Equal terms are all rounded the same way, so their errors don't average out.
  double drift(const Precision& precision) const { return precision.accumulation / 4 * terms * repetition; }
  /// Of the sum times `factor`.
  Estimate estimate(const Precision& precision, double factor = 1) const;
};

/// Writes the terms from `first` on.
using Terms = std::function<void(int64_t first, std::span<double> terms)>;

Sum sum_of(int64_t count, const Terms& terms);

/// The terms of a sum that lie `stride` apart in runs of `length`, whose starts lie `run_stride` apart.
struct Walk {
  int64_t start;
  int64_t length;
  int64_t stride = 1;
  int64_t runs = 1;
  int64_t run_stride = 0;

  int64_t count() const { return runs * length; }
  /// Copies the terms from `first` on.
  void gather(const Values& values, int64_t first, std::span<double> terms) const;
};

/// All but the middle axis of `split`, at `index` on that axis.
Walk walk_across(const AxisSplit& split, int64_t index);

Sum sum_of(const Values& values, const Walk& walk);

/// The root of the chance that two of the terms are nearly equal and not zero: 1 for equal terms, and 0 for noise.
/// Taken from a sample.
double repetition_of(std::span<const double> terms);

}  // namespace tbench
