#pragma once

// The key `count`: cases weighted as the user's real work weights them.

#include <optional>
#include <string>
#include <vector>

#include "results/comparison.hpp"
#include "results/result.hpp"

namespace tbench {

/// What one case adds to a total, in microseconds.
struct Portion {
  const Result* result = nullptr;
  double count = 0;
  double time = 0;
  /// That of the control, or of the base run.
  double base_time = 0;
};

/// The whole work on one host, with one variant of its races.
struct Total {
  std::string host;     ///< empty without --hosts
  std::string variant;  ///< a label of `versus`, or empty
  /// Microseconds. A run that lacks a case has none, and a comparison leaves that case out on both sides.
  std::optional<double> time, base_time;
  /// Over the controls, or over the base run.
  std::optional<Speedup> speedup;
  /// In a run the largest first, and in a comparison those that changed most.
  std::vector<Portion> portions;
  /// The cases with a `count` that have no time.
  std::vector<const Result*> left_out;

  /// The host and the variant.
  std::string title() const;
};

/// None if no case has a `count`. They point into their argument's results.
std::vector<Total> totals_of(const Results& results);
std::vector<Total> totals_of(const RunComparison& run);

}  // namespace tbench
