#include "measure/noise/command_watch.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <ranges>
#include <set>

#include "machine/topology.hpp"
#include "measure/noise/machine_history.hpp"
#include "measure/noise/probe_loops.hpp"
#include "stats/disturbance.hpp"
#include "stats/latency.hpp"

namespace tbench {
namespace {

/// A probe takes the command's CPU for about 70 us. A long run needs fewer of them, down to one in the longest pause.
constexpr double kShortestPause = 0.015;
constexpr double kLongestPause = 0.1;
constexpr double kPausePerProbe = 0.0003;
/// Times the length of a look through /proc: on a CPU of its own, and on one that the command needs.
constexpr double kPauseBeside = 10;
constexpr double kPauseInTheWay = 400;

constexpr size_t kMostCpusAround = 4;
constexpr int kProbesAround = 2;
constexpr int kProbesToLearn = 4 * QuietLevel::kRunLength;

double wall_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

CommandWatch::CommandWatch(std::vector<int> cpus)
    : cpus_(std::move(cpus)), level_(remembered_level(read_history(history_name(1, cpus_.front())))) {
  if (!level_.sharp()) probe_around(kProbesToLearn);
}

void CommandWatch::begin() {
  watcher_ = {};
  run_ = {};
  probe_around(kProbesAround);
  threads_.clear();
  for (const ThreadState& thread : descendant_threads()) threads_[thread.id] = thread;  // what `setup` left running
  use_before_ = cpu_use(cpus_);
  watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void CommandWatch::end(double wall, double cpu) {
  watcher_ = {};
  const CpuUse use = cpu_use(cpus_);
  probe_around(kProbesAround);
  run_.wall = wall;
  run_.cpu = std::max(cpu, run_.cpu_seen);
  run_.others = std::max(0.0, use.by_other_processes - use_before_.by_other_processes - run_.cpu);
  run_.stolen = std::max(0.0, use.stolen - use_before_.stolen);
  runs_.push_back(std::move(run_));
}

void CommandWatch::describe(Measurement& measurement, bool by_wall_time) {
  watcher_ = {};  // a run that failed has not ended
  measurement.evidence = command_evidence(runs_, level_, by_wall_time);
  if (!by_wall_time) return;
  const std::optional<double> clock =
      runs_.empty() ? std::nullopt : std::ranges::max(measurement.evidence, {}, &Evidence::clock).clock;
  LatencyHistogram real, least;
  for (size_t i = 0; i < runs_.size(); ++i) {
    real.add(runs_[i].wall * 1e6);
    least.add(runs_[i].wall * 1e6 / disturbance_between(measurement.evidence[i], {.clock = clock}).total());
  }
  measurement.latency = real.latency();
  measurement.least_latency = least.latency();
}

void CommandWatch::watch(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  const auto is_stopped = [&] { return stop.stop_requested(); };
  for (double pause = kShortestPause / 2;
       !alarm.wait_for(lock, stop, std::chrono::duration<double>(pause), is_stopped);)
    pause = look();
}

double CommandWatch::look() {
  const double start = wall_seconds();
  std::set<int> busy;
  for (const ThreadState& thread : descendant_threads()) {
    ThreadState& before = threads_[thread.id];
    run_.cpu_seen += std::max(0.0, thread.running_seconds - before.running_seconds);
    run_.queued += std::max(0.0, thread.queued_seconds - before.queued_seconds);
    before = thread;
    if (thread.cpu && std::ranges::count(cpus_, *thread.cpu) > 0) busy.insert(*thread.cpu);
  }
  const double length = wall_seconds() - start;

  // A core that the command fills by itself would read as shared.
  std::vector<int> telling, idle;
  for (const Cpu& cpu : topology().usable) {
    const auto on_its_core = std::ranges::count_if(busy, [&](int id) { return usable_cpu(id).core == cpu.core; });
    if (!busy.contains(cpu.id)) {
      idle.push_back(cpu.id);
    } else if (on_its_core == 1 && cpu.kind == usable_cpu(cpus_.front()).kind) {
      telling.push_back(cpu.id);
    }
  }
  if (!telling.empty()) run_.during.push_back(probe_on(telling[run_.during.size() % telling.size()]));
  run_on(idle.empty() ? cpus_ : idle);
  return std::max(std::min(kLongestPause, kShortestPause + kPausePerProbe * static_cast<double>(run_.during.size())),
                  length * (idle.empty() ? kPauseInTheWay : kPauseBeside));
}

/// In a thread of its own, since the command inherits the CPUs of this one.
void CommandWatch::probe_around(int count) {
  const std::jthread prober([&] {
    for (const int cpu : cpus_ | std::views::take(kMostCpusAround)) {
      if (usable_cpu(cpu).kind != usable_cpu(cpus_.front()).kind) continue;
      for (int i = 0; i < count; ++i) run_.around.push_back(probe_on(cpu));
    }
    // By now the threads that started and ended the run are asleep or gone.
    run_.had_company |= cpu_use().others_running;
  });
}

Probe CommandWatch::probe_on(int cpu) {
  run_on({cpu});
  const Probe probe = probe_this_core();
  level_.observe(probe.ratio);
  return probe;
}

}  // namespace tbench
