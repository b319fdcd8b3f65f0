#pragma once

// The arithmetic that the references share.

#include <cmath>
#include <cstdint>

#include "graph/reference.hpp"

namespace tbench {

/// A sum that also knows how large its terms were, which is what a kernel's error grows with where they cancel.
struct Sum {
  double value = 0;
  double squares = 0;
  int64_t terms = 0;
  double last_term = NAN;  ///< that was not zero
  double repeated = 0;     ///< the sizes of the partial sums that a term equal to the last went into

  void add(double term) {
    value += term;
    if (term == last_term) repeated += std::fabs(value);
    if (term != 0) last_term = term;
    squares += term * term;
    ++terms;
  }
  /// Adds a[a_first + i] * b[b_first + i] for each i below `count`.
  void add_products(const Values& a, int64_t a_first, const Values& b, int64_t b_first, int64_t count);

  /// The size that errors are relative to.
  double magnitude() const { return std::fabs(value) + 2 * std::sqrt(squares); }
  /// Equal terms, as in the gradient of a mean, are all rounded the same way, so their errors don't average out.
  double drift(const Precision& precision) const { return precision.accumulation / 4 * repeated; }
  Estimate estimate(const Precision& precision, double factor = 1) const {
    return {value * factor, (precision.of_sum(terms) * magnitude() + drift(precision)) * std::fabs(factor)};
  }
};

/// A copy of `count` matrices of rows x columns, each transposed, so that a reference's sums run along memory.
Values transposed(const Values& values, int64_t count, int64_t rows, int64_t columns);

/// The sum over all but the middle axis of `split`, at `index` on that axis.
Sum sum_at(const Values& values, const AxisSplit& split, int64_t index);

}  // namespace tbench
