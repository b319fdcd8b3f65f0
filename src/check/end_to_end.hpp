#pragma once

// Whole outputs against other outputs, where no reference can follow the kernels.

#include <optional>

#include "backends/opaque_executable.hpp"
#include "check/check.hpp"

namespace tbench {

/// The sums behind norm(a - b) / norm(b), over one tensor or several.
class Distance {
 public:
  /// Where only one side is NaN or infinite, or only `expected` is all zeros. It is finite so that JSON can hold it.
  static constexpr double kBoundless = 1e30;

  /// The two have as many elements. Those that are NaN in both, or the same infinity, are left out.
  void add(const HostTensor& values, const HostTensor& expected);
  double relative() const;
  /// The root of the mean square of what was expected.
  double typical_size() const;

 private:
  double difference_ = 0;
  double length_ = 0;
  int64_t count_ = 0;
};

bool is_all_finite(const HostTensor& values);
double relative_distance(const HostTensor& values, const HostTensor& expected);

/// Floats must lie within the tolerance as a whole, and each element within a multiple of it. Shapes, integers and
/// booleans must be equal. `tolerance` replaces the expectation's own. With nothing to compare with, a warning says so.
CheckOutcome check_outputs(const NamedTensors& outputs, const Expectation& expectation,
                           std::optional<double> tolerance = {});

}  // namespace tbench
