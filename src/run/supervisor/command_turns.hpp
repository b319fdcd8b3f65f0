#pragma once

// Timing a command, or the commands of a `versus` group.

#include <span>
#include <vector>

#include "run/supervisor/open_case.hpp"

namespace tbench {

/// Runs the repeats: one run of each command in a round, and each round in the order opposite to the last, which
/// cancels a drift.
void run_commands(std::vector<OpenCase*> cases);

/// For finished cases: gives each its speed-up over the control, if that is among them.
void add_command_speedups(std::span<OpenCase* const> cases);

/// From the values of runs that were made in pairs. Nothing if a value gives no ratio.
std::optional<Speedup> command_speedup(std::span<const double> control, std::span<const double> own, Better better);

}  // namespace tbench
