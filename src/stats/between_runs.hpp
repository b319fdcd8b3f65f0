#pragma once

// How much faster one run is than another, when the two were not timed in turns. docs/comparing.md gives the method.

#include <span>
#include <vector>

#include "stats/disturbance.hpp"
#include "stats/measurement.hpp"

namespace tbench {

/// Of at least one value, each above 0.
double geometric_mean(std::span<const double> values);

/// The standard deviation of the repeats' values, as a share of their mean.
double repeat_spread(const Measurement& measurement);

/// What the values would be had each repeat met the mean pace of memory. They stay as they are without a control.
std::vector<double> values_at_like_memory(const Measurement& measurement, double slope, bool higher_is_better);

struct BetweenRuns {
  bool higher_is_better = false;
  /// True of a command. Its repeats then show the spread between processes themselves.
  bool process_for_each_repeat = false;
  /// On another kind of machine a lower clock or slower memory is the difference itself, and no disturbance.
  bool same_machine = true;
  /// Whether both runs' memory witnesses passed over as many bytes.
  bool same_memory = true;
  /// The slow-down that is allowed, and the number of cases that are held to it together.
  double threshold = 0.05;
  size_t case_count = 1;
  /// The median `repeat_spread` of those cases. It shows up a case whose few repeats agree by luck.
  double usual_spread = 0;
};

struct SpeedupEstimate {
  Speedup speedup;
  /// The take whose ratio that is.
  size_t typical = 0;
  /// By how much the machine alone can have slowed that take, and the base.
  Disturbance of_take, of_base;
  /// The factor by which that take's time was divided, so that it stands for memory as fast as the base's.
  double memory_factor = 1;
  /// Whether the two were held against their controls.
  bool by_controls = false;
};

/// How far the logarithm of one run's mean can be expected to stray, by its repeats and the floors between processes.
double run_spread(const Measurement& measurement, const BetweenRuns& runs);

/// Whether the values are tenth percentiles, as those of tbench 1.0.0 are. They compare only with their like.
bool holds_tenth_percentiles(const Measurement& measurement);

/// `takes` are measurements of one case in one or more fresh processes. Each of them, and `base`, has a mean above 0.
SpeedupEstimate speedup_between(const Measurement& base, std::span<const Measurement* const> takes,
                                const BetweenRuns& runs);

}  // namespace tbench
