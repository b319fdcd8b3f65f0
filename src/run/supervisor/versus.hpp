#pragma once

// `versus`: variants, each in a worker of its own, are timed in short rounds by turns. What disturbs one round
// disturbs its neighbours too, and so drops out of their ratio.

#include <span>

#include "run/supervisor/open_case.hpp"
#include "stats/paired.hpp"

namespace tbench {

/// Gives each open tensor case its deviation from the group's control. It comes before any timing.
void measure_deviations(std::span<OpenCase* const> variants);

/// Gives each open case its measurement, and its speed-up over the group's control. One that closes costs only itself.
void measure_in_turns(std::span<OpenCase* const> variants);

/// For finished cases that were each timed alone.
void add_speedups_without_turns(std::span<OpenCase* const> fit);

/// `speedup` is from this many `pairs` of turns that `result` and its control took.
void set_speedup(Result& result, const Speedup& speedup, size_t pairs);

/// For the cases that are still fit after their last check: without the control among them, no speed-up or
/// deviation holds.
void drop_baseless_speedups(std::span<OpenCase* const> fit);

/// For judged cases. What a race asks is the speed-up: where that is known, a side passes although the machine moved
/// its repeats.
void pass_decided_race(std::span<OpenCase* const> fit);

}  // namespace tbench
