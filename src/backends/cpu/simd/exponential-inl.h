// Exponentials, the activations made of them, and the error function.
// A function that is a struct has a `fast` form for the inputs that it `covers`, and a `careful` one for all.
#if defined(TBENCH_SIMD_EXPONENTIAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TBENCH_SIMD_EXPONENTIAL_INL_H
#undef TBENCH_SIMD_EXPONENTIAL_INL_H
#else
#define TBENCH_SIMD_EXPONENTIAL_INL_H
#endif

#include "backends/cpu/simd/careful-inl.h"
#include "backends/cpu/simd/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tbench::simd::HWY_NAMESPACE {

struct WithinExpLimit {
  static HWY_INLINE Mask covers(Floats x) { return magnitude_below(x, kExpLimit); }
};

struct Exp : WithinExpLimit {
  static HWY_INLINE Floats fast(Floats x) { return exp_parts(x).value(); }
  static Floats careful(Floats x) { return sleef::exp(x); }
};

struct Expm1 : WithinExpLimit {
  static HWY_INLINE Floats fast(Floats x) { return hn::Or(exp_parts(x).minus_one(), sign_bit(x)); }
  static Floats careful(Floats x) { return sleef::expm1(x); }
};

HWY_INLINE Floats one_plus_exp(Floats x) {
  const ExpParts e = exp_parts(x);
  return hn::MulAdd(e.excess, e.power, e.power + splat(1));
}

struct Sigmoid : WithinExpLimit {
  static HWY_INLINE Floats fast(Floats x) { return splat(1) / one_plus_exp(hn::Neg(x)); }
  /// This far out, it is e^x on the left and 1 on the right.
  static Floats careful(Floats x) { return at_most(sleef::exp(x), 1); }
};

struct Silu : WithinExpLimit {
  static HWY_INLINE Floats fast(Floats x) { return x / one_plus_exp(hn::Neg(x)); }
  static Floats careful(Floats x) { return in_float64(Function::silu, x); }
};

struct Cosh : WithinExpLimit {
  static HWY_INLINE Floats fast(Floats x) {
    const Floats e = exp_parts(hn::Abs(x)).value();
    return hn::MulAdd(e, splat(0.5F), splat(0.5F) / e);
  }
  static Floats careful(Floats x) { return in_float64(Function::cosh, x); }
};

struct Sinh : WithinExpLimit {
  static HWY_INLINE Floats fast(Floats x) {
    const Floats e = exp_parts(hn::Abs(x)).minus_one();
    return (e + e / (e + splat(1))) * hn::Or(splat(0.5F), sign_bit(x));
  }
  static Floats careful(Floats x) { return in_float64(Function::sinh, x); }
};

HWY_INLINE Floats tanh(Floats x) {
  const Floats a = at_most(hn::Abs(x), 10);
  const Floats e = exp_parts(a + a).minus_one();
  return hn::Or(e / (e + splat(2)), sign_bit(x));
}

HWY_INLINE Floats erf(Floats x) {
  const Floats a = at_most(hn::Abs(x), 4);
  const Floats series = polynomial(a, 0.12837921F, 0.6366164F, 0.10281498F, -0.019323274F, 0.00020782104F, 0.00125028F,
                                   -0.00038049815F, 4.0641295e-05F);
  const Floats log_of_erfc = hn::NegMulSub(a, series, a);
  return hn::CopySign(exp_parts(log_of_erfc).minus_one(), x);
}

/// erfc(a) = e^(-a^2) / (sqrt(pi) a + h), where h falls smoothly from 1 to 0.
struct Erfc {
  static constexpr float kLimit = 9.1F;

  static HWY_INLINE Mask covers(Floats x) { return only_with_fma(hn::Lt(x, splat(kLimit))); }
  static HWY_INLINE Floats fast(Floats x) {
    const Floats a = hn::Min(hn::Abs(x), splat(kLimit));
    const Floats h = polynomial(a / (a + splat(1.5F)), 1.0F, -0.9661129F, -0.35138175F, 0.037056528F, 0.1552248F,
                                0.37078688F, -0.63149494F, 1.3810892F, -1.5800363F, 0.5854355F);
    const Floats tail = exp_of_product(a, hn::Neg(a)).value() / hn::MulAdd(a, splat(1.7724539F), h);
    return hn::IfNegativeThenElse(x, splat(2) - tail, tail);
  }
  static Floats careful(Floats x) { return sleef::erfc(x); }
};

/// Not made of erf, whose 1 + erf cancels on the left, nor of erfc, whose argument would be rounded before its square.
struct Gelu {
  static constexpr float kLimit = 12.9F;

  static HWY_INLINE Mask covers(Floats x) { return only_with_fma(hn::Gt(x, splat(-kLimit))); }
  static HWY_INLINE Floats fast(Floats x) {
    const Floats a = hn::Min(hn::Abs(x), splat(kLimit));
    const Floats h = polynomial(a / (a + splat(3)), 1.0F, -1.3662921F, -0.13649188F, 0.44083112F, 0.41091862F,
                                -0.30065656F, 0.66748255F, -2.0809734F, 1.9723796F, -0.60755813F);
    const Floats minus_half = a * splat(-0.5F);
    const Floats factor = minus_half / hn::MulAdd(a, splat(1.2533141F), h);
    const ExpParts e = exp_of_product(a, minus_half);
    // gelu(x) = max(x, 0) + gelu(-|x|). In this order, Max keeps the sign of a zero.
    return hn::MulAdd(hn::MulAdd(factor, e.excess, factor), e.power, hn::Max(splat(-0.0F), x));
  }
  static Floats careful(Floats x) { return in_float64(Function::gelu, x); }
};

}  // namespace tbench::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
