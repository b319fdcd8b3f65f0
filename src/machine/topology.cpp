#include "machine/topology.hpp"

#include <hwloc.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <map>
#include <memory>
#include <tuple>

#include "base/error.hpp"
#include "base/text.hpp"
#include "machine/limits.hpp"

namespace tbench {
namespace {

using Tree = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

/// Room for 8,192 CPUs, the most that Linux supports.
using CpuMask = std::array<cpu_set_t, 8>;

/// This machine's tree, unless there is a `synthetic` description.
Tree load_tree(const std::string& synthetic) {
  hwloc_topology_t tree = nullptr;
  if (hwloc_topology_init(&tree) != 0) throw Error("hwloc cannot start: {}", std::strerror(errno));
  Tree owner(tree, hwloc_topology_destroy);
  // Every worker loads the tree, so it must be quick: no visit to each CPU, no search for devices.
  hwloc_topology_set_flags(tree, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING | HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED |
                                     HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS);
  if ((!synthetic.empty() && hwloc_topology_set_synthetic(tree, synthetic.c_str()) != 0) ||
      hwloc_topology_load(tree) != 0) {
    throw Error("hwloc cannot read the machine's topology: {}", std::strerror(errno));
  }
  return owner;
}

/// Under OMP_PROC_BIND or OMP_PLACES, OpenMP binds the main thread to one place as the program loads. That would pass
/// for a machine of one CPU, here and in every child.
void undo_openmp_binding() {
  std::vector<int> cpus;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    const size_t known = cpus.size();
    cpus.resize(known + omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpus.data() + known);
  }
  if (!cpus.empty()) run_on(cpus);
}

Cpu cpu_of(hwloc_topology_t tree, hwloc_obj_t unit) {
  const hwloc_obj* core = hwloc_get_ancestor_obj_by_type(tree, HWLOC_OBJ_CORE, unit);
  const int kind = hwloc_cpukinds_get_by_cpuset(tree, unit->cpuset, 0);  // from the slowest
  return {.id = static_cast<int>(unit->os_index),
          .core = static_cast<int>((core != nullptr ? core : unit)->logical_index),
          .kind = kind < 0 ? 0 : hwloc_cpukinds_get_nr(tree, 0) - 1 - kind,
          .node = std::max(0, hwloc_bitmap_first(unit->nodeset))};
}

void find_usable(hwloc_topology_t tree, const CpuMask* mask, Topology& found) {
  std::map<int, int> threads_in_core;
  std::map<int, int> place_in_core;
  for (int i = 0; i < found.cpus; ++i) {
    const Cpu cpu = cpu_of(tree, hwloc_get_obj_by_type(tree, HWLOC_OBJ_PU, i));
    if (mask != nullptr && !CPU_ISSET_S(cpu.id, sizeof *mask, mask->data())) continue;
    place_in_core[cpu.id] = threads_in_core[cpu.core]++;
    found.usable.push_back(cpu);
  }
  if (found.usable.empty()) throw Error("hwloc lists no CPU that this process may use; unset any HWLOC_ variable");
  found.usable_cores = static_cast<int>(threads_in_core.size());
  std::ranges::sort(found.usable, {},
                    [&](const Cpu& cpu) { return std::tuple(place_in_core[cpu.id], cpu.kind, cpu.core); });
}

Topology read_tree(hwloc_topology_t tree, const CpuMask* mask) {
  const auto count = [&](hwloc_obj_type_t type) { return std::max(0, hwloc_get_nbobjs_by_type(tree, type)); };
  Topology found;
  found.cpus = count(HWLOC_OBJ_PU);
  found.cores = count(HWLOC_OBJ_CORE) > 0 ? count(HWLOC_OBJ_CORE) : found.cpus;
  found.sockets = std::max(1, count(HWLOC_OBJ_PACKAGE));
  found.numa_nodes = count(HWLOC_OBJ_NUMANODE);
  find_usable(tree, mask, found);

  for (hwloc_obj_t part = hwloc_get_obj_by_type(tree, HWLOC_OBJ_PU, 0); part != nullptr; part = part->parent) {
    if (const char* model = hwloc_obj_get_info_by_name(part, "CPUModel")) found.model = trimmed(model);
    if (!hwloc_obj_type_is_dcache(part->type)) continue;
    found.caches.push_back(static_cast<int64_t>(part->attr->cache.size));
    found.last_level_total = found.caches.back() * count(part->type);
  }
  return found;
}

Topology read_this_machine() {
  undo_openmp_binding();
  CpuMask mask{};
  const bool has_mask = sched_getaffinity(0, sizeof mask, mask.data()) == 0;
  return read_tree(load_tree("").get(), has_mask ? &mask : nullptr);
}

}  // namespace

const Topology& topology() {
  static const Topology found = read_this_machine();
  return found;
}

const Cpu& usable_cpu(int id) { return *std::ranges::find(topology().usable, id, &Cpu::id); }

Topology synthetic_topology(const std::string& description) { return read_tree(load_tree(description).get(), nullptr); }

int default_threads() { return threads_for(static_cast<int>(topology().usable.size()), cpu_quota()); }

int threads_for(int cpus, std::optional<double> quota) {
  return std::max(1, quota ? static_cast<int>(std::min<double>(cpus, *quota)) : cpus);
}

bool run_on(const std::vector<int>& cpus) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  return sched_setaffinity(0, sizeof mask, mask.data()) == 0;
}

std::string hwloc_version() { return HWLOC_VERSION; }

}  // namespace tbench
