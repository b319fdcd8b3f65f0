// The core of every function that has an exponential in it.
#if defined(TBENCH_SIMD_EXP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TBENCH_SIMD_EXP_INL_H
#undef TBENCH_SIMD_EXP_INL_H
#else
#define TBENCH_SIMD_EXP_INL_H
#endif

#include "backends/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tbench::simd::HWY_NAMESPACE {

/// e^x is a normal float below this magnitude.
inline constexpr float kExpLimit = 87;

inline constexpr float kLog2E = 1.442695041F;
/// ln 2 in two parts. The first is short, so that its product with an exponent is exact.
inline constexpr float kLn2High = 0x1.62e4p-1F;
inline constexpr float kLn2Low = 0x1.7f7d1cp-20F;

/// e^x as `power * (1 + excess)`. Kept apart, they let a caller save a rounding or avoid a cancellation.
struct ExpParts {
  Floats power;  ///< of two
  Floats excess;

  HWY_INLINE Floats value() const { return hn::MulAdd(excess, power, power); }
  HWY_INLINE Floats minus_one() const { return hn::MulAdd(excess, power, power - splat(1)); }
};

/// Also adds a float's exponent bias, so that a shift turns the sum into a power of two.
inline constexpr float kBiasedRounder = kRounder + 127;

/// 2^n e^r, from n + kBiasedRounder and an r of at most ln 2 / 2.
HWY_INLINE ExpParts reduced_exp(Floats rounded, Floats r) {
  const Floats series = polynomial(r, 0.49999997F, 0.16666546F, 0.041667435F, 0.00836626F, 0.0013870648F);
  return {from_bits(hn::ShiftLeft<23>(bits_of(rounded))), hn::MulAdd(series, r * r, r)};
}

/// For magnitudes below kExpLimit.
HWY_INLINE ExpParts exp_parts(Floats x) {
  const Floats rounded = hn::MulAdd(x, splat(kLog2E), splat(kBiasedRounder));
  const Floats n = rounded - splat(kBiasedRounder);
  return reduced_exp(rounded, hn::NegMulAdd(n, splat(kLn2Low), hn::NegMulAdd(n, splat(kLn2High), x)));
}

/// The same for a * b, which is not rounded first where the CPU has a fused multiply-add.
HWY_INLINE ExpParts exp_of_product(Floats a, Floats b) {
  const Floats rounded = hn::MulAdd(a * b, splat(kLog2E), splat(kBiasedRounder));
  const Floats n = rounded - splat(kBiasedRounder);
  return reduced_exp(rounded, hn::NegMulAdd(n, splat(kLn2Low), hn::MulSub(a, b, n * splat(kLn2High))));
}

/// e^x for x below kExpLimit, as in a softmax: within 1.5 ULP and without a branch. It keeps NaN, and gives 0 from
/// -kExpLimit down to minus infinity.
HWY_INLINE Floats exp_or_zero(Floats x) {
  return hn::IfThenZeroElse(hn::Le(x, splat(-kExpLimit)), exp_parts(x).value());
}

/// 2^x for x up to 0, within 3 ULP. It keeps NaN, and gives 0 from -126.5 down.
HWY_INLINE Floats exp2_or_zero(Floats x) {
  const Floats bounded = within(x, splat(-127), splat(0));
  const Floats rounded = bounded + splat(kBiasedRounder);
  const Floats r = bounded - (rounded - splat(kBiasedRounder));
  return polynomial(r, 1.0F, 0.693147F, 0.24022245F, 0.055507075F, 0.009671361F, 0.0013271058F) *
         from_bits(hn::ShiftLeft<23>(bits_of(rounded)));
}

}  // namespace tbench::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
