#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/params.hpp"
#include "machine/topology.hpp"

namespace tbench {

/// The OpenMP team of a worker.
struct Team {
  int threads = 1;
  /// The CPUs that it may use. Thread i runs on `cpus[i % cpus.size()]`; any beyond the last thread are spare.
  std::vector<int> cpus;
  std::vector<std::string> warnings;
};

/// Processes that were all given the same CPUs, and so must divide them.
struct CpuShare {
  int index = 0;
  int count = 1;
};

/// The team that `threads` and `cpus` ask for, one thread to a physical core first. Starts nothing, so it serves a
/// plan. Throws an Error if `cpus` names one that this process may not use.
Team plan_team(const Params& params, CpuShare share = {});
Team plan_team(const Params& params, CpuShare share, const Topology& machine, std::optional<double> cpu_quota);

/// Plans the team, then sizes and pins OpenMP's. Call it once, before the case is compiled. The calling thread is
/// pinned only while it times, since threads that a library starts inherit its CPUs.
Team start_team(const Params& params, CpuShare share = {});

/// For a thread of the team other than the first. OpenMP may replace those at any time, so this is cheap to repeat.
void pin_member(const Team& team, int thread);

}  // namespace tbench
