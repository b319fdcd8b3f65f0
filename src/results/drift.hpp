#pragma once

// How a case's speed moved over the laps of `run --for`.

#include <optional>
#include <vector>

#include "results/result.hpp"

namespace tbench {

/// The start and one later stretch, of three laps each: a median of three outlasts one stray lap.
constexpr size_t kFewestLapsForDrift = 6;

/// Some laps in a row, by their medians.
struct LapStretch {
  double at = 0;  ///< of its first lap
  double average = 0;
  std::optional<double> clock;
  /// How much longer than at the start the work took, as a share; and the same without what other programs can have
  /// added.
  double slowdown = 0;
  double least_slowdown = 0;
};

/// The first three laps, and then the rest in up to 31 parts of three or more. For a result with laps.
std::vector<LapStretch> stretches_of(const Result& result);

/// Holds a judged result with laps to its `max_drift`.
void gate_drift(Result& result);

}  // namespace tbench
