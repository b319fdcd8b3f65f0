#pragma once

#include <span>
#include <vector>

#include "measure/slice.hpp"
#include "stats/sampling_error.hpp"

namespace tbench {

/// The mean cost of an iteration on an undisturbed machine. The kernel's own slow calls count in full.
struct QuietMean {
  double seconds = 0;
  /// Those that it is the mean of.
  double iterations = 0;
  /// The least disturbed slices, but for stalls: slices that took longer than any shared core makes them.
  std::vector<Slice> ordinary;
  /// Those of them whose clock and surroundings it stands for.
  std::vector<Slice> calmest;
  /// How the slices scatter about it, in their order. What they share with the passes over memory is left out.
  std::vector<Deviation> deviations;
};

/// A busy machine leaves few quiet slices, and so few stalls among them. Where a case's stalls are long and alike, all
/// slices tell how often one comes, and the quiet ones only what it costs. This sets or clears each `quiet_stall`.
void note_alike_stalls(std::span<TimedStretch> repeats, const QuietLevel& level);

/// The stretch must have kept something.
QuietMean quiet_mean(const TimedStretch& stretch, const QuietLevel& level);

}  // namespace tbench
