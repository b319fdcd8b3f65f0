#include "machine/peak_loops.hpp"

namespace tbench {
namespace {

#if defined(__x86_64__)
#define TBENCH_VECTOR_REGISTER "+v"
/// Enough to keep two units with a latency of five busy, within 16 registers.
constexpr int kChains = 12;
#else
#define TBENCH_VECTOR_REGISTER "+w"
/// Enough for four units.
constexpr int kChains = 24;
#endif

/// Inlined into a function for each instruction set. The empty `asm` keeps the compiler from folding the work away.
template <size_t bytes>
struct Loops {
  typedef float Vector __attribute__((vector_size(bytes), may_alias));

  [[gnu::always_inline]] static double multiply_add(int64_t trips) {
    Vector sums[kChains] = {};
    const Vector half = Vector{} + 0.5F;
    for (int64_t trip = 0; trip < trips; ++trip) {
#pragma GCC unroll 24
      for (Vector& sum : sums) {
        sum = sum * half + half;
        asm volatile("" : TBENCH_VECTOR_REGISTER(sum));
      }
    }
    return 2.0 * kChains * bytes / sizeof(float) * static_cast<double>(trips);
  }

  [[gnu::always_inline]] static double read(std::span<std::byte> memory) {
    for (size_t block = 0; block < memory.size(); block += kLoopBlockBytes) {
#pragma GCC unroll 64
      for (size_t at = 0; at < kLoopBlockBytes; at += bytes) {
        [[maybe_unused]] const Vector value = *reinterpret_cast<const volatile Vector*>(&memory[block + at]);
      }
    }
    return static_cast<double>(memory.size());
  }

  [[gnu::always_inline]] static double copy(std::span<std::byte> memory) {
    const size_t half = memory.size() / 2;
#pragma GCC unroll 8
    for (size_t at = 0; at < half; at += bytes) {
      *reinterpret_cast<volatile Vector*>(&memory[half + at]) = *reinterpret_cast<const volatile Vector*>(&memory[at]);
    }
    return static_cast<double>(memory.size());
  }
};

#if defined(__x86_64__)
[[gnu::target("avx512f")]] double with_avx512(auto loop) { return loop(Loops<64>()); }
[[gnu::target("avx2,fma")]] double with_avx2(auto loop) { return loop(Loops<32>()); }
[[gnu::target("avx")]] double with_avx(auto loop) { return loop(Loops<32>()); }
#endif

double with_widest_vectors(auto loop) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) return with_avx512(loop);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2(loop);
  if (__builtin_cpu_supports("avx")) return with_avx(loop);
#endif
  return loop(Loops<16>());
}

}  // namespace

double multiply_add_loop(int64_t trips) {
  return with_widest_vectors([=](auto loops) __attribute__((always_inline)) { return loops.multiply_add(trips); });
}

double read_loop(std::span<std::byte> memory) {
  return with_widest_vectors([=](auto loops) __attribute__((always_inline)) { return loops.read(memory); });
}

double copy_loop(std::span<std::byte> memory) {
  return with_widest_vectors([=](auto loops) __attribute__((always_inline)) { return loops.copy(memory); });
}

}  // namespace tbench
