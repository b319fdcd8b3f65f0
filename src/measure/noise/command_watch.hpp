#pragma once

#include <map>
#include <stop_token>
#include <thread>
#include <vector>

#include "machine/descendants.hpp"
#include "machine/load.hpp"
#include "measure/noise/command_evidence.hpp"

namespace tbench {

/// Watches the machine while this process's descendants run a command, for about half a percent of one CPU's time.
class CommandWatch {
 public:
  /// `cpus` are those that the command may use.
  explicit CommandWatch(std::vector<int> cpus);

  /// Just before a run starts.
  void begin();
  /// Once it has ended, after so many seconds on the wall clock and on the CPUs.
  void end(double wall, double cpu);

  /// Stops watching. Sets the evidence of the runs that have ended, and under `by_wall_time` their latency.
  void describe(Measurement& measurement, bool by_wall_time);

 private:
  void watch(const std::stop_token& stop);
  /// Returns the seconds until the next one.
  double look();
  void probe_around(int count);
  Probe probe_on(int cpu);

  std::vector<int> cpus_;
  QuietLevel level_;
  std::vector<WatchedRun> runs_;

  // Of the run in progress.
  WatchedRun run_;
  CpuUse use_before_;
  std::map<int, ThreadState> threads_;
  std::jthread watcher_;
};

}  // namespace tbench
