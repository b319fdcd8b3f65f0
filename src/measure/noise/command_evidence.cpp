#include "measure/noise/command_evidence.hpp"

#include <algorithm>
#include <cmath>

#include "stats/summary.hpp"

namespace tbench {
namespace {

/// The kernel counts others' time in ticks of 10 ms, so less than this may be nothing.
constexpr double kTwoTicks = 0.02;
/// What a process that arrives on a busy CPU may wait for its first turn.
constexpr double kWaitForATurn = 0.008;
/// Starting and ending a process, and waking an idle CPU for it, vary by this many seconds.
constexpr double kStartJitter = 0.001;
/// What a process on another CPU may cost through the caches and the memory.
constexpr double kCostOfANeighbour = 0.1;
/// Several threads can wait for longer than the run lasts.
constexpr double kMostOfARunLost = 0.9;
/// With fewer probes during a run, those around it count too.
constexpr size_t kEnoughProbes = 8;
/// A figure that took less CPU time to print was not measured by the command's own work.
constexpr double kLeastMeasuredWork = 0.03;

std::vector<Probe> probes_of(const WatchedRun& run) {
  std::vector<Probe> probes = run.during;
  if (probes.size() < kEnoughProbes) probes.insert(probes.end(), run.around.begin(), run.around.end());
  return probes;
}

std::vector<double> slowdowns_of(const WatchedRun& run, const QuietLevel& level) {
  std::vector<double> slowdowns;
  for (const Probe& probe : probes_of(run)) slowdowns.push_back(level.worst_slowdown(probe));
  if (slowdowns.empty()) slowdowns.push_back(0);
  return slowdowns;
}

/// Threads also queue behind one another, so no more counts than others took. Those that came and went between two
/// looks may have waited for as long as they ran.
double seconds_lost(const WatchedRun& run) {
  const double others = run.others + (run.had_company ? kTwoTicks : 0);
  const double unseen = std::max(0.0, run.cpu - run.cpu_seen) + (run.had_company ? kWaitForATurn : 0);
  const double waited = run.queued + (run.had_company || run.others > kTwoTicks ? unseen : 0);
  return std::min(waited, others) + run.stolen * std::min(1.0, run.cpu / run.wall);
}

}  // namespace

std::vector<Evidence> command_evidence(std::span<const WatchedRun> runs, const QuietLevel& level, bool by_wall_time) {
  double usual_slowdown = 0;
  for (const WatchedRun& run : runs)
    usual_slowdown += mean(slowdowns_of(run, level)) / static_cast<double>(runs.size());

  std::vector<Evidence> all;
  for (const WatchedRun& run : runs) {
    Evidence& evidence = all.emplace_back();
    if (!(run.wall > 0) || (!by_wall_time && run.cpu < kLeastMeasuredWork)) continue;
    const double lost = std::min(seconds_lost(run), kMostOfARunLost * run.wall);
    evidence.lost = evidence.crowding = lost / run.wall;

    // A command that sleeps is not slowed by a slow core.
    const double busy = std::min(1.0, run.cpu / std::max(run.wall - lost, 1e-9));
    // The probes are samples, and the fewer they are, the more of what the other runs met may have passed between them.
    const std::vector<double> slowdowns = slowdowns_of(run, level);
    const double by_core = mean(slowdowns) + usual_slowdown / std::sqrt(slowdowns.size());
    const double by_neighbours = kCostOfANeighbour * std::clamp((run.others - kTwoTicks) / run.wall, 0.0, 1.0);
    evidence.unseen = busy * (by_core + by_neighbours) + (by_wall_time ? std::min(1.0, kStartJitter / run.wall) : 0);

    std::vector<double> clocks;
    for (const Probe& probe : probes_of(run)) clocks.push_back(probe.clock);
    if (busy > 0.5 && !clocks.empty()) evidence.clock = mean(clocks);
  }
  return all;
}

}  // namespace tbench
