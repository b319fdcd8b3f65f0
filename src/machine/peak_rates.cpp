#include "machine/peak_rates.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <barrier>
#include <chrono>
#include <cstring>
#include <functional>
#include <numeric>
#include <thread>

#include "base/error.hpp"
#include "machine/limits.hpp"
#include "machine/peak_loops.hpp"
#include "machine/topology.hpp"

namespace tbench {
namespace {

using Clock = std::chrono::steady_clock;
using Memory = std::span<std::byte>;
/// A short piece of work on a thread's own memory. Returns its operations or bytes.
using Trial = std::function<double(Memory)>;

constexpr int64_t kMebibyte = 1 << 20;
constexpr auto kTimeForEachTrial = std::chrono::milliseconds(8);

/// In units a nanosecond. The best of many short tries is the one that nothing disturbed.
double best_rate(const Trial& trial, Memory memory) {
  double best = 0;
  const auto end = Clock::now() + kTimeForEachTrial;
  for (int tries = 0; tries < 2 || Clock::now() < end; ++tries) {
    const auto start = Clock::now();
    const double amount = trial(memory);
    best = std::max(best, amount / std::chrono::duration<double, std::nano>(Clock::now() - start).count());
  }
  return best;
}

size_t in_blocks(int64_t bytes) { return std::max<size_t>(1, bytes / kLoopBlockBytes) * kLoopBlockBytes; }

/// Passes over the first `bytes` often enough that reading the clock costs nothing.
Trial passes_of(double (*loop)(Memory), int64_t bytes) {
  return [=](Memory memory) {
    const Memory part = memory.first(std::min(memory.size(), in_blocks(bytes)));
    double moved = 0;
    while (moved < 8 * kMebibyte) moved += loop(part);
    return moved;
  };
}

/// Runs each trial on all threads at once, and sums their best rates.
std::vector<double> joint_rates(const std::vector<Trial>& trials, int threads, size_t bytes_each) {
  const size_t bytes = bytes_each * threads;
  void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw Error("cannot get {} MiB to measure the memory's bandwidth", bytes / kMebibyte);
  madvise(mapped, bytes, MADV_HUGEPAGE);

  std::vector<std::vector<double>> rates(trials.size(), std::vector<double>(threads));
  std::barrier together(threads);
  const auto work = [&](int thread) {
    run_on({topology().usable[thread].id});
    const Memory memory(static_cast<std::byte*>(mapped) + thread * bytes_each, bytes_each);
    std::memset(memory.data(), 1, memory.size());
    for (size_t i = 0; i < trials.size(); ++i) {
      together.arrive_and_wait();
      rates[i][thread] = best_rate(trials[i], memory);
    }
  };
  std::vector<std::jthread> team;
  team.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) team.emplace_back(work, thread);
  team.clear();
  munmap(mapped, bytes);

  std::vector<double> sums;
  sums.reserve(rates.size());
  for (const std::vector<double>& rate : rates) sums.push_back(std::reduce(rate.begin(), rate.end()));
  return sums;
}

/// What each level holds for the threads together. The last is shared; the others belong to a core.
std::vector<int64_t> cache_sizes(int cores) {
  const Topology& machine = topology();
  std::vector<int64_t> sizes = machine.caches;
  for (size_t level = 0; level + 1 < sizes.size(); ++level) sizes[level] *= cores;
  if (!sizes.empty()) sizes.back() = std::max(sizes.back(), machine.last_level_total / machine.cores * cores);
  return sizes;
}

}  // namespace

Peaks best_of(Peaks fresh, const Peaks& old) {
  if (fresh.caches.size() != old.caches.size()) return fresh;
  fresh.gflops = std::max(fresh.gflops, old.gflops);
  fresh.gbps = std::max(fresh.gbps, old.gbps);
  for (size_t i = 0; i < old.caches.size(); ++i)
    fresh.caches[i].gbps = std::max(fresh.caches[i].gbps, old.caches[i].gbps);
  return fresh;
}

Peaks measure_peaks(int threads) {
  // Two threads on one core would each report the moments in which the other paused.
  const int cores = std::min(threads, topology().usable_cores);
  const std::vector<int64_t> sizes = cache_sizes(cores);
  const int64_t wanted = std::clamp(3 * (sizes.empty() ? 0 : sizes.back()), 64 * kMebibyte, 256 * kMebibyte * cores);
  const int64_t beyond_caches = std::min(wanted, available_memory().value_or(4 * wanted) / 4);

  std::vector<Trial> trials = {[](Memory) { return multiply_add_loop(20'000); }};
  for (size_t level = 0; level <= sizes.size(); ++level) {
    // Well inside the level, and well outside the one before.
    const int64_t bytes = level == sizes.size() ? beyond_caches
                          : level == 0          ? sizes[0] / 2
                                                : std::min(sizes[level] / 2, 4 * sizes[level - 1]);
    trials.push_back(passes_of(read_loop, bytes / cores));
    trials.push_back(passes_of(copy_loop, bytes / cores));
  }
  const std::vector<double> rates = joint_rates(trials, cores, in_blocks(beyond_caches / cores));
  const auto bandwidth = [&](size_t level) { return std::max(rates[1 + 2 * level], rates[2 + 2 * level]); };

  Peaks peaks{.threads = threads, .gflops = rates[0], .gbps = bandwidth(sizes.size())};
  int64_t held = 0;
  for (size_t level = 0; level < sizes.size(); ++level) {
    held += sizes[level];
    peaks.caches.push_back({held, bandwidth(level)});
  }
  return peaks;
}

}  // namespace tbench
