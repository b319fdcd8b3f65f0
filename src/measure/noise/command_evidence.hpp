#pragma once

// From what was seen of the machine during a command's runs to the evidence of each.

#include <span>
#include <vector>

#include "measure/noise/quiet_level.hpp"
#include "stats/measurement.hpp"

namespace tbench {

/// One run. Times are in seconds.
struct WatchedRun {
  double wall = 0;
  double cpu = 0;
  /// The CPU time and the time in the scheduler's queue of the threads that a look caught, until the last such look.
  double cpu_seen = 0, queued = 0;
  /// What other processes, and what the hypervisor or the cgroup's quota, took of the command's CPUs.
  double others = 0, stolen = 0;
  /// Whether another process was running just before or after it. `others` counts in ticks, and misses a short run.
  bool had_company = false;
  /// On CPUs that it was running on, and on any of its CPUs before and after.
  std::vector<Probe> during, around;
};

/// `by_wall_time` is false where the values come from the command's output.
std::vector<Evidence> command_evidence(std::span<const WatchedRun> runs, const QuietLevel& level, bool by_wall_time);

}  // namespace tbench
