// Vectors of floats, and their way to and from memory of any dtype.
// Highway includes each -inl.h header once for every instruction set, which is what the toggling guard is for.
#if defined(TBENCH_SIMD_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TBENCH_SIMD_VECTOR_INL_H
#undef TBENCH_SIMD_VECTOR_INL_H
#else
#define TBENCH_SIMD_VECTOR_INL_H
#endif

#include <hwy/highway.h>

/// A loop that is unrolled in full, so that the arrays which it indexes stay in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `index` is declared here
#define EACH(index, count) _Pragma("GCC unroll 32") for (int index = 0; index < (count); ++index)

HWY_BEFORE_NAMESPACE();
namespace tbench::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kFloats;
inline constexpr hn::ScalableTag<int32_t> kInts;
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<int32_t>>;
using Mask = hn::Mask<hn::ScalableTag<float>>;

inline constexpr size_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Floats splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Ints bits_of(Floats x) { return hn::BitCast(kInts, x); }
HWY_INLINE Floats from_bits(Ints bits) { return hn::BitCast(kFloats, bits); }
HWY_INLINE Floats sign_bit(Floats x) { return hn::And(x, hn::SignBit(kFloats)); }

/// As many elements as Floats has lanes. Element is float, hwy::bfloat16_t, hwy::float16_t, int32_t or uint8_t.
template <class Element>
using Elements = hn::Rebind<Element, hn::DFromV<Floats>>;

template <class Element>
HWY_INLINE Floats widen(hn::Vec<Elements<Element>> elements) {
  if constexpr (hwy::IsSame<Element, float>()) {
    return elements;
  } else if constexpr (hwy::IsSame<Element, int32_t>()) {
    return hn::ConvertTo(kFloats, elements);
  } else if constexpr (hwy::IsSame<Element, uint8_t>()) {
    return hn::ConvertTo(kFloats, hn::PromoteTo(kInts, elements));
  } else if constexpr (hwy::IsSame<Element, hwy::float16_t>() && HWY_TARGET == HWY_SSE2) {
    // Highway's emulation takes the exponent of infinity and NaN for 2^16.
    const Floats x = hn::PromoteTo(kFloats, elements);
    return hn::Or(x, hn::IfThenElseZero(hn::Ge(hn::Abs(x), splat(0x1p16F)), hn::Inf(kFloats)));
  } else {
    return hn::PromoteTo(kFloats, elements);
  }
}

/// To the nearest float, ties to even; or to the whole part.
template <class Element>
HWY_INLINE hn::Vec<Elements<Element>> narrow(Floats values) {
  if constexpr (hwy::IsSame<Element, float>()) {
    return values;
  } else if constexpr (hwy::IsSame<Element, int32_t>()) {
    return hn::ConvertTo(kInts, values);
  } else if constexpr (hwy::IsSame<Element, uint8_t>()) {
    return hn::DemoteTo(Elements<Element>(), hn::ConvertTo(kInts, values));
  } else {
    return hn::DemoteTo(Elements<Element>(), values);
  }
}

/// Memory need not be aligned.
template <class Element>
HWY_INLINE Floats load(const Element* from) {
  return widen<Element>(hn::LoadU(Elements<Element>(), from));
}

template <class Element>
HWY_INLINE void store(Floats values, Element* to) {
  hn::StoreU(narrow<Element>(values), Elements<Element>(), to);
}

/// For tails: these touch only the first `count` elements, at most kLanes. The other lanes are loaded as zero.
template <class Element>
HWY_INLINE Floats load_first(const Element* from, size_t count) {
  return widen<Element>(hn::LoadN(Elements<Element>(), from, count));
}

template <class Element>
HWY_INLINE void store_first(Floats values, Element* to, size_t count) {
  hn::StoreN(narrow<Element>(values), Elements<Element>(), to, count);
}

/// The constant term comes first. fit_polynomials.py gives the coefficients.
template <class Vector, class... Rest>
HWY_INLINE Vector polynomial(Vector x, hn::TFromV<Vector> constant, Rest... rest) {
  const Vector term = hn::Set(hn::DFromV<Vector>(), constant);
  if constexpr (sizeof...(rest) == 0) {
    return term;
  } else {
    return hn::MulAdd(polynomial(x, rest...), x, term);
  }
}

/// Adding this to a number below 2^22 rounds it to an integer, which is then also in the sum's lowest bits.
inline constexpr float kRounder = 0x1.8p23F;

/// False for NaN.
HWY_INLINE Mask magnitude_below(Floats x, float limit) { return hn::Lt(hn::Abs(x), splat(limit)); }

/// Unlike hn::Min, this keeps a NaN on every instruction set.
HWY_INLINE Floats at_most(Floats x, float limit) { return hn::IfThenElse(hn::Gt(x, splat(limit)), splat(limit), x); }

/// So does this.
HWY_INLINE Floats within(Floats x, Floats low, Floats high) {
#if HWY_ARCH_X86
  return hn::Min(high, hn::Max(low, x));  // both give their second argument for a NaN
#else
  return hn::IfThenElse(hn::Gt(x, high), high, hn::IfThenElse(hn::Lt(x, low), low, x));
#endif
}

}  // namespace tbench::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
