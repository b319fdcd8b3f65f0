#include "machine/team.hpp"

#include <fmt/ranges.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>

#include "base/error.hpp"
#include "machine/description.hpp"
#include "machine/limits.hpp"

namespace tbench {
namespace {

std::vector<int> ids_of(const std::vector<Cpu>& cpus) {
  std::vector<int> ids;
  ids.reserve(cpus.size());
  for (const Cpu& cpu : cpus) ids.push_back(cpu.id);
  return ids;
}

/// In the topology's order, which puts one CPU of each core first.
std::vector<Cpu> allowed_cpus(const Params& params, const Topology& machine) {
  std::vector<Cpu> cpus = machine.usable;
  if (!params.has("cpus")) return cpus;
  const std::vector<int64_t> wanted = params.integers("cpus");
  for (const int64_t id : wanted) {
    if (std::ranges::find(cpus, id, &Cpu::id) != cpus.end()) continue;
    std::vector<int> usable = ids_of(cpus);
    std::ranges::sort(usable);
    throw Error("`cpus` names CPU {}, which this process may not use; choose from {}", id, fmt::join(usable, ", "));
  }
  std::erase_if(cpus, [&](const Cpu& cpu) { return std::ranges::find(wanted, cpu.id) == wanted.end(); });
  return cpus;
}

/// Whole neighbouring cores for each process where there are enough, and else a single CPU.
std::vector<Cpu> share_of(std::vector<Cpu> cpus, CpuShare share) {
  std::vector<int> cores;
  for (const Cpu& cpu : cpus) {
    if (std::ranges::find(cores, cpu.core) == cores.end()) cores.push_back(cpu.core);
  }
  const size_t each = cores.size() / share.count;
  if (each == 0) return {cpus[share.index % cpus.size()]};
  std::erase_if(cpus, [&](const Cpu& cpu) {
    return static_cast<size_t>(std::ranges::find(cores, cpu.core) - cores.begin()) / each != share.index;
  });
  return cpus;
}

/// A lone thread stays where the scheduler put it, which is most likely an idle CPU, unless that is a slower one.
void stay_on_current_cpu(Team& team) {
  const auto current = std::ranges::find(team.cpus, sched_getcpu());
  if (current == team.cpus.end() || usable_cpu(*current).kind != usable_cpu(team.cpus.front()).kind) return;
  std::ranges::rotate(team.cpus, current);
}

}  // namespace

Team plan_team(const Params& params, CpuShare share, const Topology& machine, std::optional<double> cpu_quota) {
  Team team;
  team.cpus = ids_of(share_of(allowed_cpus(params, machine), share));
  const int cpus = static_cast<int>(team.cpus.size());
  if (cpu_quota) *cpu_quota /= share.count;
  team.threads = params.has("threads") ? static_cast<int>(params.integer("threads")) : threads_for(cpus, cpu_quota);

  if (team.threads > cpus) {
    team.warnings.push_back(
        fmt::format("{} threads have to share {} CPU{}; lower `threads`", team.threads, cpus, cpus == 1 ? "" : "s"));
  } else if (cpu_quota && team.threads > *cpu_quota) {
    team.warnings.push_back(fmt::format(
        "the cgroup's quota of {:g} CPUs will throttle {} busy thread{}; lower `threads`, or raise the quota",
        *cpu_quota, team.threads, team.threads == 1 ? "" : "s"));
  }
  return team;
}

Team plan_team(const Params& params, CpuShare share) { return plan_team(params, share, topology(), cpu_quota()); }

Team start_team(const Params& params, CpuShare share) {
  Team team = plan_team(params, share);
  if (team.threads == 1) stay_on_current_cpu(team);
  if (const auto governor = governor_of(team.cpus.front()); governor && *governor != "performance") {
    team.warnings.push_back(
        fmt::format("the CPU's governor is `{}`, so its clock follows the load; fix it with `cpupower frequency-set -g "
                    "performance`",
                    *governor));
  }

  // Going to the first CPU before the mask is widened puts this thread's first-touched memory beside it.
  if (!run_on({team.cpus.front()}) || !run_on(team.cpus)) {
    team.warnings.emplace_back("the system does not let threads be pinned, so they may move between CPUs");
  }
  omp_set_dynamic(0);
  omp_set_num_threads(team.threads);
  int started = 0;
#pragma omp parallel reduction(+ : started)
  {
    if (omp_get_thread_num() > 0) pin_member(team, omp_get_thread_num());
    started = 1;
  }
  if (started != team.threads) {
    throw Error("OpenMP started {} of the case's {} threads; lower `threads`, or unset OMP_THREAD_LIMIT", started,
                team.threads);
  }
  return team;
}

void pin_member(const Team& team, int thread) {
  thread_local int pinned_to = -1;
  const int cpu = team.cpus[thread % team.cpus.size()];
  if (pinned_to != cpu) run_on({cpu});
  pinned_to = cpu;
}

}  // namespace tbench
