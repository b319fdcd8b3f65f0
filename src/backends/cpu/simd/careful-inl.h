// Slow routines that are right for every input: huge arguments, denormal results, infinities and NaN.
#if defined(TBENCH_SIMD_CAREFUL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TBENCH_SIMD_CAREFUL_INL_H
#undef TBENCH_SIMD_CAREFUL_INL_H
#else
#define TBENCH_SIMD_CAREFUL_INL_H
#endif

#include "backends/cpu/simd/vector-inl.h"
#include "graph/program.hpp"

HWY_BEFORE_NAMESPACE();
namespace tbench::simd::HWY_NAMESPACE {

// sleef.h declares only what the compiler's flags allow, and those are the baseline's.
#undef TBENCH_SLEEF_NAME
#if HWY_TARGET == HWY_AVX3
#define TBENCH_SLEEF_NAME(name, ulp) Sleef_##name##f16_u##ulp##avx512f
#elif HWY_TARGET == HWY_AVX2
#define TBENCH_SLEEF_NAME(name, ulp) Sleef_##name##f8_u##ulp##avx2
#elif HWY_TARGET == HWY_SSE2
#define TBENCH_SLEEF_NAME(name, ulp) Sleef_##name##f4_u##ulp##sse2
#elif HWY_ARCH_ARM_A64
#define TBENCH_SLEEF_NAME(name, ulp) Sleef_##name##f4_u##ulp##advsimd
#else
#error "tbench has vector kernels for x86-64 and AArch64"
#endif

namespace sleef {

using Raw = decltype(Floats::raw);

#define TBENCH_SLEEF(name, ulp)                     \
  extern "C" Raw TBENCH_SLEEF_NAME(name, ulp)(Raw); \
  HWY_INLINE Floats name(Floats x) { return Floats{TBENCH_SLEEF_NAME(name, ulp)(x.raw)}; }

TBENCH_SLEEF(exp, 10)
TBENCH_SLEEF(expm1, 10)
TBENCH_SLEEF(log, 10)
TBENCH_SLEEF(log2, 10)
TBENCH_SLEEF(log10, 10)
TBENCH_SLEEF(sin, 10)
TBENCH_SLEEF(cos, 10)
TBENCH_SLEEF(tan, 10)
TBENCH_SLEEF(erfc, 15)
#undef TBENCH_SLEEF

extern "C" Raw TBENCH_SLEEF_NAME(pow, 10)(Raw, Raw);
HWY_INLINE Floats pow(Floats a, Floats b) { return Floats{TBENCH_SLEEF_NAME(pow, 10)(a.raw, b.raw)}; }

}  // namespace sleef

/// One lane at a time, for what SLEEF lacks or does not promise over the whole range.
HWY_INLINE Floats in_float64(Function function, Floats x) {
  HWY_ALIGN float lanes[kLanes];
  store(x, lanes);
  for (float& lane : lanes) lane = static_cast<float>(info_of(function).reference(lane, 0, 0));
  return load(lanes);
}

/// For a fast form whose accuracy rests on a fused multiply-add.
HWY_INLINE Mask only_with_fma(Mask covered) { return HWY_NATIVE_FMA ? covered : hn::MaskFalse(kFloats); }

}  // namespace tbench::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
