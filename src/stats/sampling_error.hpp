#pragma once

#include <span>

namespace tbench {

/// Some iterations in a row.
struct Deviation {
  double iterations = 1;
  /// How much longer than usual they took together, in usual iterations.
  double excess = 0;
};

/// The standard error of the mean of one of `repeats` equal parts of a series, as a share of that mean. It is what
/// chance does, as where a few slow calls happen to fall: a drift or a step in the series adds next to nothing.
double sampling_error(std::span<const Deviation> series, int repeats);

}  // namespace tbench
