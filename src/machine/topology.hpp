#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tbench {

struct Cpu {
  int id = 0;    ///< the operating system's number
  int core = 0;  ///< shared by the hardware threads of one physical core
  int kind = 0;  ///< tells a hybrid CPU's cores apart; 0 is the fastest
  int node = 0;  ///< NUMA
};

struct Topology {
  std::string model;
  /// Those in this process's affinity mask when it first asked: one of each core, the fastest first, then their
  /// siblings.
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
/// `id` must be that of a usable CPU.
const Cpu& usable_cpu(int id);

/// Of a machine in hwloc's synthetic notation, such as "package:2 core:4 pu:2".
Topology synthetic_topology(const std::string& description);

/// One thread for each CPU, or for as many as the quota pays for in full; at least 1.
int threads_for(int cpus, std::optional<double> quota);
/// The same for this process.
int default_threads();

/// Restricts the calling thread to `cpus`. False if the system refuses.
bool run_on(const std::vector<int>& cpus);

std::string hwloc_version();

}  // namespace tbench
