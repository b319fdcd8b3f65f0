#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tbench {

struct Cpu {
  int id = 0;    ///< the operating system's number
  int core = 0;  ///< shared by the hardware threads of one physical core
};

struct Topology {
  std::string model;
  /// Those in this process's affinity mask when it first asked: one of each core, then their siblings.
  std::vector<Cpu> usable;
  int usable_cores = 0;
  int cpus = 0;  ///< these four count the whole machine
  int cores = 0;
  int sockets = 0;
  int numa_nodes = 0;
  /// Bytes of one data cache of each level, from the first.
  std::vector<int64_t> caches;
  int64_t last_level_total = 0;  ///< bytes of all caches of the last level
};

const Topology& topology();

/// The usable CPUs, or as many as the cgroup's quota pays for in full; at least 1.
int default_threads();

/// Restricts the calling thread to `cpus`. False if the system refuses.
bool run_on(const std::vector<int>& cpus);

}  // namespace tbench
