// Logarithms and powers. exponential-inl.h says what `covers`, `fast` and `careful` are.
#if defined(TBENCH_SIMD_LOGARITHM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TBENCH_SIMD_LOGARITHM_INL_H
#undef TBENCH_SIMD_LOGARITHM_INL_H
#else
#define TBENCH_SIMD_LOGARITHM_INL_H
#endif

#include <numbers>

#include "backends/cpu/simd/careful-inl.h"
#include "backends/cpu/simd/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tbench::simd::HWY_NAMESPACE {

/// The power of two that brings a normal, positive x between sqrt(1/2) and sqrt(2).
HWY_INLINE Ints nearest_exponent(Floats x) { return hn::ShiftRight<23>(bits_of(x) - bits_of(splat(0.70710678F))); }

HWY_INLINE Floats over_power_of_two(Floats x, Ints exponent) {
  return from_bits(bits_of(x) - hn::ShiftLeft<23>(exponent));
}

/// For 1 + f between sqrt(1/2) and sqrt(2).
HWY_INLINE Floats small_log1p(Floats f) {
  const Floats series = polynomial(f, -0.4999999F, 0.33333948F, -0.25001785F, 0.19962156F, -0.16570026F, 0.14916779F,
                                   -0.1430993F, 0.087405756F);
  return hn::MulAdd(series, f * f, f);
}

/// ln x = `exponent` ln 2 + `rest`
struct LogParts {
  Floats exponent;
  Floats rest;
};

HWY_INLINE LogParts log_parts(Floats x) {
  const Ints exponent = nearest_exponent(x);
  return {hn::ConvertTo(kFloats, exponent), small_log1p(over_power_of_two(x, exponent) - splat(1))};
}

struct PositiveAndNormal {
  /// The sum wraps infinity, NaN and negative numbers round to below the smallest normal number.
  static HWY_INLINE Mask covers(Floats x) {
    return hn::RebindMask(kFloats, hn::Gt(bits_of(x) + hn::Set(kInts, 0x00800000), hn::Set(kInts, 0x00ffffff)));
  }
};

struct Log : PositiveAndNormal {
  static HWY_INLINE Floats fast(Floats x) {
    const auto [exponent, rest] = log_parts(x);
    return hn::MulAdd(exponent, splat(std::numbers::ln2_v<float>), rest);
  }
  static Floats careful(Floats x) { return sleef::log(x); }
};

struct Log2 : PositiveAndNormal {
  static HWY_INLINE Floats fast(Floats x) {
    const auto [exponent, rest] = log_parts(x);
    return hn::MulAdd(rest, splat(std::numbers::log2e_v<float>), exponent);
  }
  static Floats careful(Floats x) { return sleef::log2(x); }
};

struct Log10 : PositiveAndNormal {
  static HWY_INLINE Floats fast(Floats x) {
    const auto [exponent, rest] = log_parts(x);
    return hn::MulAdd(rest, splat(std::numbers::log10e_v<float>), exponent * splat(0.30102999566F));
  }
  static Floats careful(Floats x) { return sleef::log10(x); }
};

struct Log1p {
  static HWY_INLINE Mask covers(Floats x) { return hn::And(hn::Gt(x, splat(-1)), hn::Lt(x, splat(0x1p125F))); }
  /// The rounded 1 + x only picks the exponent; the reduced argument comes from x itself.
  static HWY_INLINE Floats fast(Floats x) {
    const Ints exponent = nearest_exponent(x + splat(1));
    const Floats scale = over_power_of_two(splat(1), exponent);
    const Floats rest = small_log1p(hn::MulAdd(x, scale, scale - splat(1)));
    return hn::Or(hn::MulAdd(hn::ConvertTo(kFloats, exponent), splat(std::numbers::ln2_v<float>), rest), sign_bit(x));
  }
  static Floats careful(Floats x) { return in_float64(Function::log1p, x); }
};

struct Rsqrt : PositiveAndNormal {
  /// One third-order step makes a float of x86's estimate, which has at least 11 bits. Arm's has only 8.
  static HWY_INLINE Floats fast(Floats x) {
    if (!HWY_ARCH_X86) return careful(x);
    const Floats estimate = hn::ApproximateReciprocalSqrt(x);
    const Floats error = hn::NegMulAdd(x * estimate, estimate, splat(1));
    return hn::MulAdd(estimate * error, polynomial(error, 0.5F, 0.375F), estimate);
  }
  static Floats careful(Floats x) { return splat(1) / hn::Sqrt(x); }
};

/// 2^(b log2 a). The exponent's error grows with its size, so it is formed in float64.
struct Pow {
  using Doubles = hn::Vec<hn::ScalableTag<double>>;
  static constexpr hn::ScalableTag<double> kDoubles{};

  static HWY_INLINE Mask covers(Floats a, Floats b) {
    const Floats log_bound = hn::Abs(hn::ConvertTo(kFloats, nearest_exponent(a))) + splat(0.5F);
    return hn::And(PositiveAndNormal::covers(a), magnitude_below(b * log_bound, 125));
  }

  static HWY_INLINE Floats fast(Floats a, Floats b) {
    const Ints k = nearest_exponent(a);
    const Floats m = over_power_of_two(a, k);
    const Doubles low =
        exponent(hn::PromoteLowerTo(kDoubles, k), hn::PromoteLowerTo(kDoubles, m), hn::PromoteLowerTo(kDoubles, b));
    const Doubles high =
        exponent(hn::PromoteUpperTo(kDoubles, k), hn::PromoteUpperTo(kDoubles, m), hn::PromoteUpperTo(kDoubles, b));
    const Floats whole = join(hn::Round(low), hn::Round(high));
    const Floats fraction = join(low - hn::Round(low), high - hn::Round(high));
    return reduced_exp(whole + splat(kBiasedRounder), fraction * splat(std::numbers::ln2_v<float>)).value();
  }

  static Floats careful(Floats a, Floats b) { return sleef::pow(a, b); }

  /// b (k + log2 m), by the series ln m = 2 (s + s^3 / 3 + s^5 / 5 + ...).
  static HWY_INLINE Doubles exponent(Doubles k, Doubles m, Doubles b) {
    const Doubles s = (m - hn::Set(kDoubles, 1)) / (m + hn::Set(kDoubles, 1));
    constexpr double kScale = 2 * std::numbers::log2e;
    const Doubles series = polynomial(s * s, kScale, kScale / 3, kScale / 5, kScale / 7, kScale / 9, kScale / 11);
    return b * hn::MulAdd(s, series, k);
  }

  static HWY_INLINE Floats join(Doubles low, Doubles high) {
    const hn::Half<hn::DFromV<Floats>> half;
    return hn::Combine(kFloats, hn::DemoteTo(half, high), hn::DemoteTo(half, low));
  }
};

}  // namespace tbench::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
