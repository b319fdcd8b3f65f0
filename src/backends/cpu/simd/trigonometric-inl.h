// Trigonometric functions and their inverses. exponential-inl.h says what `covers`, `fast` and `careful` are.
#if defined(TBENCH_SIMD_TRIGONOMETRIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TBENCH_SIMD_TRIGONOMETRIC_INL_H
#undef TBENCH_SIMD_TRIGONOMETRIC_INL_H
#else
#define TBENCH_SIMD_TRIGONOMETRIC_INL_H
#endif

#include "backends/cpu/simd/careful-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tbench::simd::HWY_NAMESPACE {

/// pi / 2 as a sum.
inline constexpr float kHalfPi = 0x1.921fb6p0F;
inline constexpr float kHalfPiMiddle = -0x1.777a5cp-25F;
inline constexpr float kHalfPiLow = -0x1.ee59dap-50F;

/// a - n pi / 2, which stays accurate where nearly all of it cancels.
HWY_INLINE Floats minus_quarter_turns(Floats a, Floats n) {
  const Floats rest = hn::NegMulAdd(n, splat(kHalfPiMiddle), hn::NegMulAdd(n, splat(kHalfPi), a));
  return hn::NegMulAdd(n, splat(kHalfPiLow), rest);
}

/// A sign bit where the integer in the low bits of `rounded` is odd.
HWY_INLINE Floats sign_if_odd(Floats rounded) { return from_bits(hn::ShiftLeft<31>(bits_of(rounded))); }

/// x + x^3 P(x^2)
template <class... Coefficients>
HWY_INLINE Floats odd_series(Floats x, Floats square, Coefficients... coefficients) {
  return hn::MulAdd(polynomial(square, coefficients...), square * x, x);
}

/// For magnitudes up to a little over pi / 2. Near there, rounding would give a sine above 1.
HWY_INLINE Floats small_sin(Floats r) {
  const Floats sine = odd_series(r, r * r, -0.1666666F, 0.0083330665F, -0.0001980944F, 2.6051405e-06F);
  return hn::Clamp(sine, splat(-1), splat(1));
}

struct ModerateAngle {
  static HWY_INLINE Mask covers(Floats x) { return only_with_fma(magnitude_below(x, 0x1p15F)); }
};

/// With twice kRounder, a sum is rounded to an even integer, and its lowest bits hold half of that.
inline constexpr float kEvenRounder = 2 * kRounder;

struct Sin : ModerateAngle {
  static HWY_INLINE Floats fast(Floats x) {
    const Floats a = hn::Abs(x);
    const Floats rounded = hn::MulAdd(a, splat(1 / kHalfPi), splat(kEvenRounder));
    const Floats r = minus_quarter_turns(a, rounded - splat(kEvenRounder));
    return hn::Xor(small_sin(r), hn::Xor(sign_if_odd(rounded), sign_bit(x)));
  }
  static Floats careful(Floats x) { return sleef::sin(x); }
};

struct Cos : ModerateAngle {
  static HWY_INLINE Floats fast(Floats x) {
    const Floats rounded = hn::MulAdd(x, splat(1 / kHalfPi), splat(1)) + splat(kEvenRounder);
    const Floats r = minus_quarter_turns(x, rounded - splat(kEvenRounder) - splat(1));
    return hn::Xor(small_sin(r), sign_if_odd(rounded));
  }
  static Floats careful(Floats x) { return sleef::cos(x); }
};

struct Tan : ModerateAngle {
  static HWY_INLINE Floats fast(Floats x) {
    const Floats a = hn::Abs(x);
    const Floats rounded = hn::MulAdd(a, splat(1 / kHalfPi), splat(kRounder));
    const Floats r = minus_quarter_turns(a, rounded - splat(kRounder));
    const Floats t =
        odd_series(r, r * r, 0.3333314F, 0.1333922F, 0.05337625F, 0.024556175F, 0.0029159563F, 0.009507214F);
    return hn::Xor(hn::IfNegativeThenElse(sign_if_odd(rounded), splat(-1) / t, t), sign_bit(x));
  }
  static Floats careful(Floats x) { return sleef::tan(x); }
};

/// asin |x| itself up to 1/2, and beyond that half of acos |x|.
struct ArcParts {
  Mask near_one;
  Floats angle;
};

HWY_INLINE ArcParts arc_parts(Floats x) {
  const Floats a = hn::Abs(x);
  const Mask near_one = hn::Gt(a, splat(0.5F));
  const Floats square = hn::IfThenElse(near_one, hn::NegMulAdd(a, splat(0.5F), splat(0.5F)), a * a);
  const Floats sine = hn::IfThenElse(near_one, hn::Sqrt(square), a);
  return {near_one, odd_series(sine, square, 0.16666752F, 0.074953094F, 0.045469154F, 0.024184741F, 0.0421584F)};
}

HWY_INLINE Floats asin(Floats x) {
  const auto [near_one, angle] = arc_parts(x);
  return hn::Or(hn::IfThenElse(near_one, hn::NegMulAdd(angle, splat(2), splat(kHalfPi)), angle), sign_bit(x));
}

HWY_INLINE Floats acos(Floats x) {
  const auto [near_one, angle] = arc_parts(x);
  const Floats signed_angle = hn::Or(angle, sign_bit(x));
  const Floats end = hn::IfThenElseZero(hn::Lt(x, splat(0)), splat(2 * kHalfPi));
  return hn::IfThenElse(near_one, hn::MulAdd(signed_angle, splat(2), end), splat(kHalfPi) - signed_angle);
}

HWY_INLINE Floats atan(Floats x) {
  const Floats a = hn::Abs(x);
  const Mask steep = hn::Gt(a, splat(1));
  const Floats slope = hn::IfThenElse(steep, splat(1) / a, a);
  const Floats angle = odd_series(slope, slope * slope, -0.33333153F, 0.19993769F, -0.14211024F, 0.10665893F,
                                  -0.075519934F, 0.043209426F, -0.01636652F, 0.0029203598F);
  return hn::Or(hn::IfThenElse(steep, splat(kHalfPi) - angle, angle), sign_bit(x));
}

}  // namespace tbench::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
