#include "measure/noise/host_witness.hpp"

#include <omp.h>

#include <algorithm>
#include <chrono>
#include <latch>
#include <thread>

#include "machine/cache_flush.hpp"
#include "measure/noise/lost_time.hpp"
#include "measure/noise/probe_loops.hpp"

namespace tbench {
namespace {

using Memory = std::span<const std::byte>;

/// Longer than a guest and its host poll before they give up an idle CPU.
constexpr std::chrono::microseconds kTeamNap(1000);

/// A lone thread may move to any CPU that would give the same times: one of its kind, beside the same memory.
std::vector<int> places_for(const Team& team) {
  const Cpu& first = usable_cpu(team.cpus.front());
  std::vector<int> places = team.cpus;
  std::erase_if(places, [&](int id) { return usable_cpu(id).kind != first.kind || usable_cpu(id).node != first.node; });
  if (team.threads > 1) places.resize(1);
  return places;
}

/// A core that two of the team's threads share is never quiet, and has no room for a stranger either.
std::vector<bool> comparable_threads(const Team& team) {
  std::vector<Cpu> cpus;
  cpus.reserve(team.threads);
  for (int thread = 0; thread < team.threads; ++thread)
    cpus.push_back(usable_cpu(team.cpus[thread % team.cpus.size()]));
  std::vector<bool> comparable;
  comparable.reserve(cpus.size());
  for (const Cpu& cpu : cpus) {
    comparable.push_back(cpu.kind == cpus.front().kind && std::ranges::count(cpus, cpu.core, &Cpu::core) == 1);
  }
  return comparable;
}

/// Nothing where it all fits easily into the caches that the cores have to themselves.
std::vector<Memory> memory_to_watch(const Runnable& runnable, int threads, bool cold) {
  std::vector<Memory> memory = runnable.host_memory();
  size_t bytes = 0;
  for (const Memory block : memory) bytes += block.size();
  const std::vector<int64_t>& caches = topology().caches;
  const int64_t own_cache = cold || caches.size() < 2 ? 0 : caches[caches.size() - 2];
  return bytes > own_cache * threads / 2 ? memory : std::vector<Memory>();
}

/// The part that a static schedule gives the calling thread, so that the pass leaves each line where the kernel has it.
Memory own_part(Memory block) {
  const size_t threads = omp_get_num_threads();
  const size_t start = block.size() * omp_get_thread_num() / threads;
  return block.subspan(start, block.size() * (omp_get_thread_num() + 1) / threads - start);
}

/// A block may hold guard zones that a sanitizer watches.
[[gnu::no_sanitize_address]] void touch_lines(Memory block) {
  const volatile std::byte* bytes = block.data();
  const size_t half = block.size() / 2;
  // Two streams, as a kernel has that reads one tensor and writes another. Unrolled, each load would stride too far for
  // some prefetchers, and the pass would keep a pace unlike any kernel's.
#pragma GCC unroll 1
  for (size_t at = 0; at < half; at += 64) {
    [[maybe_unused]] const std::byte low = bytes[at], high = bytes[half + at];
  }
}

}  // namespace

HostWitness::HostWitness(const Team& team, Runnable& runnable, bool cold)
    : team_(team),
      runnable_(runnable),
      on_host_(runnable.runs_on_host()),
      cold_(cold),
      memory_(memory_to_watch(runnable, team.threads, cold)),
      places_(places_for(team)),
      comparable_(comparable_threads(team)) {
  settle(std::nullopt);
}

HostWitness::~HostWitness() { run_on(team_.cpus); }

void HostWitness::settle(std::optional<int> wanted) {
  if (!on_host_) return;
  std::ranges::rotate(places_, std::ranges::find(places_, wanted.value_or(cpu())));
  run_on({cpu()});
  if (team_.threads == 1) return;
  // Threads that OpenMP starts anew inherit this mask, and must not all land on one CPU. The others being pinned, the
  // scheduler has no reason to move this one.
  const size_t used = std::min<size_t>(team_.threads, team_.cpus.size());
  run_on({team_.cpus.begin(), team_.cpus.begin() + used});
}

bool HostWitness::move() {
  // With nowhere to go, this still brings a first thread back that was pushed onto another member's CPU.
  settle(places_[1 % places_.size()]);
  if (team_.threads == 1 || std::ranges::count(comparable_, true) == 0) return places_.size() > 1;
  // A host seldom moves a virtual CPU that is busy, but looks for an idle core for one that wakes.
#pragma omp parallel num_threads(team_.threads)
  std::this_thread::sleep_for(kTeamNap);
  return true;
}

double HostWitness::now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Probe HostWitness::probe() {
  double ratio = 0;
  double clock = 1e9;
#pragma omp parallel num_threads(team_.threads) reduction(max : ratio) reduction(min : clock)
  {
    const Probe own = probe_this_core();
    const bool comparable = comparable_[omp_get_thread_num()];
    if (comparable) ratio = own.ratio;
    if (comparable || omp_get_thread_num() == 0) clock = own.clock;
  }
  return {ratio, clock};
}

double HostWitness::probe_multiply_adds() {
  double ratio = 0;
#pragma omp parallel num_threads(team_.threads) reduction(max : ratio)
  if (comparable_[omp_get_thread_num()]) ratio = probe_multiply_adds_on_this_core();
  return ratio;
}

std::vector<double> HostWitness::probe_alone(int count) {
  std::vector<double> ratios;
  ratios.reserve(count);
  std::latch done(1);
#pragma omp parallel num_threads(team_.threads)
  if (const int thread = omp_get_thread_num(); thread == turns_alone_ % omp_get_num_threads()) {
    while (comparable_[thread] && std::ssize(ratios) < count) ratios.push_back(probe_this_core().ratio);
    done.count_down();
  } else {
    done.wait();
  }
  ++turns_alone_;
  return ratios;
}

double HostWitness::lost_time() {
  if (const std::optional<double> of_others = runnable_.take_lost_seconds())
    return std::max(*of_others, time_lost_by_this_thread());
  double lost = 0;
#pragma omp parallel num_threads(team_.threads) reduction(max : lost)
  {
    if (omp_get_thread_num() > 0) pin_member(team_, omp_get_thread_num());
    lost = time_lost_by_this_thread();
  }
  return lost;
}

std::optional<double> HostWitness::pass_over_memory() {
  if (memory_.empty()) return std::nullopt;
  if (cold_) std::ranges::for_each(memory_, flush_from_caches);
  const double start = now();
#pragma omp parallel num_threads(team_.threads)
  for (const Memory block : memory_) touch_lines(own_part(block));
  return now() - start;
}

}  // namespace tbench
