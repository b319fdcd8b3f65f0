#include "measure/noise/probe_loops.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "machine/peak_loops.hpp"

// The loops are assembly so that their ratio, which is remembered, is the same in every build.

namespace tbench {
namespace {

constexpr int64_t kChainTrips = 1250;
constexpr int64_t kCyclesInChainTrip = 24;
constexpr int64_t kWideTrips = 3500;
constexpr int64_t kMultiplyAddTrips = 2000;
/// Half of what two 256-bit units do.
constexpr double kDenseFlopsPerCycle = 16;

#if defined(__x86_64__)
#define TBENCH_CHAIN ".rept 8\n imul %1, %1\n .endr\n"
#define TBENCH_ADD_TO(sum) "add %0, " sum "\n"
#define TBENCH_LOOP(body) ".p2align 6\n 1:\n" body "dec %0\n jnz 1b"
#elif defined(__aarch64__)
// The latency of a multiply differs between these cores.
#define TBENCH_CHAIN ".rept 24\n add %1, %1, %1\n .endr\n"
#define TBENCH_ADD_TO(sum) "add " sum ", " sum ", %0\n"
#define TBENCH_LOOP(body) ".p2align 6\n 1:\n" body "subs %0, %0, 1\n b.ne 1b"
#endif

/// Each operation waits for the one before, so it keeps the clock's pace whoever shares the core.
void chain_loop() {
  int64_t trips = kChainTrips;
  uint64_t value = 3;
  asm volatile(TBENCH_LOOP(TBENCH_CHAIN) : "+r"(trips), "+r"(value) : : "cc");
}

/// Independent one-cycle operations, which need all of the core.
void wide_loop() {
  int64_t trips = kWideTrips;
  uint64_t a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0;
  // clang-format off
  asm volatile(TBENCH_LOOP(".rept 4\n"
                           TBENCH_ADD_TO("%1") TBENCH_ADD_TO("%2") TBENCH_ADD_TO("%3") TBENCH_ADD_TO("%4")
                           TBENCH_ADD_TO("%5") TBENCH_ADD_TO("%6") TBENCH_ADD_TO("%7") TBENCH_ADD_TO("%8")
                           ".endr\n")
               : "+r"(trips), "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g), "+r"(h) : : "cc");
  // clang-format on
}

void dense_loop() { loaded_multiply_add_loop(kMultiplyAddTrips); }

double nanoseconds_of(void (*loop)()) {
  const auto start = std::chrono::steady_clock::now();
  loop();
  return std::max(1.0, std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
}

}  // namespace

Probe probe_this_core() {
  // An interrupt seldom hits both runs of a loop.
  double chain = nanoseconds_of(chain_loop);
  double wide = nanoseconds_of(wide_loop);
  chain = std::min(chain, nanoseconds_of(chain_loop));
  wide = std::min(wide, nanoseconds_of(wide_loop));
  return {.ratio = wide / chain, .clock = kChainTrips * kCyclesInChainTrip / chain};
}

double least_dense_flops_per_cycle() {
#if defined(__x86_64__)
  // These lower their clock for the widest vectors, which the probe must not do to a kernel with narrower ones.
  if (__builtin_cpu_is("intel") && __builtin_cpu_supports("avx512f")) return 2 * kDenseFlopsPerCycle;
#endif
  return kDenseFlopsPerCycle;
}

double probe_multiply_adds_on_this_core() {
  const double dense = std::min(nanoseconds_of(dense_loop), nanoseconds_of(dense_loop));
  return dense / std::min(nanoseconds_of(chain_loop), nanoseconds_of(chain_loop));
}

}  // namespace tbench
