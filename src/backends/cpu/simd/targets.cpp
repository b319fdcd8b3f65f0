#include "backends/cpu/simd/targets.hpp"

#include <hwy/targets.h>

#include "backends/cpu/simd/loops.hpp"

namespace tbench::simd {

void limit_isa(std::string_view isa) {
  int64_t above = 0;
  if (isa.starts_with("avx2")) above = HWY_AVX3;
  if (isa.starts_with("sse") || isa == "avx") above = HWY_AVX3 | HWY_AVX2;
  hwy::DisableTargets(above);
}

std::string current_isa() {
  // Ask the dispatch itself. hwy::SupportedTargets() would, as a side effect, lift the limit.
  const int64_t target = dispatched_target();
  if (target == HWY_AVX3) return "avx512";
  if (target == HWY_AVX2) return "avx2";
  return HWY_ARCH_X86 ? "sse2" : "neon";
}

}  // namespace tbench::simd
