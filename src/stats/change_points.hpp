#pragma once

// Where a series of measurements changes its level. docs/history.md gives the method.

#include <span>
#include <vector>

namespace tbench {

/// Three make a level; fewer are a spike.
constexpr size_t kFewestPointsForAChange = 6;

/// A disturbance can only raise a value.
enum class Trust {
  calm,
  suspect,    ///< it counts unless it lies above the calm points around it
  disturbed,  ///< it does not count
};

struct SeriesPoint {
  double value = 0;
  double error = 0;  ///< its standard error as far as it is known, above 0; the series' own scatter may add to it
  Trust trust = Trust::calm;
};

struct LevelChange {
  /// Of the points that count: the last at the old level, the first that has left it, and the first at the new one.
  /// The last two are the same in a step.
  size_t before = 0, first = 0, last = 0;
  double size = 0;
  double error = 0;
  bool is_creep = false;
};

struct LevelChanges {
  std::vector<LevelChange> changes;
  /// For each point: the mean of the stretch that it belongs to.
  std::vector<double> levels;
  /// For each point: whether it was not set aside for its `trust`.
  std::vector<bool> counts;
  /// The last points, if they stand apart but are too few, or too little trusted, to make a level.
  size_t unsettled = 0;
};

/// Changes smaller than `least_change` are left out, unless they add up to that much in one direction.
LevelChanges find_level_changes(std::span<const SeriesPoint> series, double least_change);

}  // namespace tbench
