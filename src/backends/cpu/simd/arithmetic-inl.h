// Functions of a few instructions.
#if defined(TBENCH_SIMD_ARITHMETIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TBENCH_SIMD_ARITHMETIC_INL_H
#undef TBENCH_SIMD_ARITHMETIC_INL_H
#else
#define TBENCH_SIMD_ARITHMETIC_INL_H
#endif

#include "backends/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tbench::simd::HWY_NAMESPACE {

HWY_INLINE Floats one_if(Mask condition) { return hn::IfThenElseZero(condition, splat(1)); }

HWY_INLINE Floats copy(Floats x) { return x; }
HWY_INLINE Floats neg(Floats x) { return hn::Neg(x); }
HWY_INLINE Floats abs(Floats x) { return hn::Abs(x); }
HWY_INLINE Floats relu(Floats x) { return hn::IfThenZeroElse(hn::Lt(x, splat(0)), x); }
HWY_INLINE Floats hardswish(Floats x) { return x * (hn::Clamp(x + splat(3), splat(0), splat(6)) * splat(1.0F / 6)); }
HWY_INLINE Floats reciprocal(Floats x) { return splat(1) / x; }
HWY_INLINE Floats isnan(Floats x) { return one_if(hn::IsNaN(x)); }
HWY_INLINE Floats sqrt(Floats x) { return hn::Sqrt(x); }
/// Highway's emulation for SSE2 loses the sign of a zero.
HWY_INLINE Floats ceil(Floats x) { return hn::Or(hn::Ceil(x), sign_bit(x)); }
HWY_INLINE Floats floor(Floats x) { return hn::Or(hn::Floor(x), sign_bit(x)); }

HWY_INLINE Floats add(Floats a, Floats b) { return a + b; }
HWY_INLINE Floats sub(Floats a, Floats b) { return a - b; }
HWY_INLINE Floats mul(Floats a, Floats b) { return a * b; }
HWY_INLINE Floats div(Floats a, Floats b) { return a / b; }
HWY_INLINE Floats minimum(Floats a, Floats b) { return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b); }
HWY_INLINE Floats maximum(Floats a, Floats b) { return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b); }
HWY_INLINE Floats greater(Floats a, Floats b) { return one_if(hn::Gt(a, b)); }
HWY_INLINE Floats equal(Floats a, Floats b) { return one_if(hn::Eq(a, b)); }
HWY_INLINE Floats where(Floats a, Floats b, Floats c) { return hn::IfThenElse(hn::Eq(a, splat(0)), c, b); }
HWY_INLINE Floats clamp(Floats a, Floats b, Floats c) { return minimum(maximum(a, b), c); }
HWY_INLINE Floats gate(Floats a, Floats b) { return hn::IfThenElseZero(hn::Gt(b, splat(0)), a); }

HWY_INLINE Floats plus_product(Floats a, Floats b, Floats c) { return hn::MulAdd(a, b, c); }
HWY_INLINE Floats minus_product(Floats a, Floats b, Floats c) { return hn::NegMulAdd(a, b, c); }

}  // namespace tbench::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
