#pragma once

#include <optional>
#include <string>

#include "base/params.hpp"

namespace tbench {

/// The names are stable, since results keep them. A value that is unknown or does not apply is null.
///   hostname, cpu, cpu_generation, architecture, kernel, os, governor: text; virtual: boolean
///   isa: the highest value of that key; features: a list of instruction sets
///   sockets, cores, cpus, numa_nodes: of the machine; usable_cpus, threads (the default): of this process
///   cpu_quota: CPUs; memory, l1d_cache, l2_cache, l3_cache: bytes
Params describe_machine();

/// The frequency governor, such as "performance". A virtual machine has none.
std::optional<std::string> governor_of(int cpu);

/// A short name for the kind of CPU and the number of them, to file what was learnt about this machine under.
std::string machine_key();

}  // namespace tbench
