#pragma once

// One loop, compiled for each vector instruction set and run with the widest that the CPU has.

#include <cstddef>
#include <type_traits>

namespace tbench {
namespace vectors {

template <size_t bytes>
using Width = std::integral_constant<size_t, bytes>;

/// On a copy: the compiler then keeps what `work` captured in registers, without which its loops stay scalar.
auto run(const auto& work, auto width) {
  const auto copy = work;
  return copy(width);
}

#if defined(__x86_64__)
[[gnu::target("avx512f"), gnu::flatten]] auto with_avx512(const auto& work) { return run(work, Width<64>()); }
[[gnu::target("avx2,fma"), gnu::flatten]] auto with_avx2(const auto& work) { return run(work, Width<32>()); }
[[gnu::target("avx"), gnu::flatten]] auto with_avx(const auto& work) { return run(work, Width<32>()); }
#endif

}  // namespace vectors

/// Calls `work` with the bytes of a vector, as a constant. All that it calls is inlined, so keep it small.
auto with_widest_vectors(const auto& work) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) return vectors::with_avx512(work);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return vectors::with_avx2(work);
  if (__builtin_cpu_supports("avx")) return vectors::with_avx(work);
#endif
  return vectors::run(work, vectors::Width<16>());
}

}  // namespace tbench
