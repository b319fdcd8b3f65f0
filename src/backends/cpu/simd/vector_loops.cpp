// GCC would leave unrolled iterations one after the other, and a polynomial's chain is too long for the CPU to overlap.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include <type_traits>

#include "backends/cpu/simd/loops.hpp"
#include "base/error.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/simd/vector_loops.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd/arithmetic-inl.h"
#include "backends/cpu/simd/exponential-inl.h"
#include "backends/cpu/simd/logarithm-inl.h"
#include "backends/cpu/simd/trigonometric-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tbench::simd::HWY_NAMESPACE {
namespace {

/// A loop works on this many vectors at once, to have independent chains of instructions.
constexpr size_t kChains = 4;
constexpr size_t kStride = kChains * kLanes;
static_assert(kLoopMultiple % kStride == 0);

/// A loop's arguments, as locals that no store can change.
struct Arrays {
  const float* a;
  const float* b;
  const float* c;
  float* result;
  Floats scale;
  Floats shift;

  HWY_INLINE explicit Arrays(const LoopArguments& arguments)
      : a(static_cast<const float*>(arguments.a)),
        b(static_cast<const float*>(arguments.b)),
        c(static_cast<const float*>(arguments.c)),
        result(static_cast<float*>(arguments.result)),
        scale(splat(arguments.affine.scale)),
        shift(splat(arguments.affine.shift)) {}

  HWY_INLINE void put(Floats value, size_t at) const { store(hn::MulAdd(value, scale, shift), result + at); }
};

template <auto Formula>
HWY_INLINE auto evaluate(const Arrays& arrays, size_t at) {
  if constexpr (std::is_invocable_v<decltype(Formula), Floats>) {
    return Formula(load(arrays.a + at));
  } else if constexpr (std::is_invocable_v<decltype(Formula), Floats, Floats>) {
    return Formula(load(arrays.a + at), load(arrays.b + at));
  } else {
    return Formula(load(arrays.a + at), load(arrays.b + at), load(arrays.c + at));
  }
}

/// Asks for the cache lines of a stride that is some way ahead.
HWY_INLINE void prefetch(const float* stride) {
  constexpr size_t kAhead = 512;
  constexpr size_t kLine = 16;
  for (size_t line = 0; line < kStride; line += kLine) __builtin_prefetch(stride + kAhead + line);
}

/// All loads come before the first store, which might otherwise have changed what they read.
template <auto Formula>
HWY_INLINE void run_stride(const Arrays& arrays, size_t at) {
  prefetch(arrays.result + at);
  Floats values[kChains];
  HWY_UNROLL(4)
  for (size_t chain = 0; chain < kChains; ++chain) values[chain] = evaluate<Formula>(arrays, at + chain * kLanes);
  HWY_UNROLL(4)
  for (size_t chain = 0; chain < kChains; ++chain) arrays.put(values[chain], at + chain * kLanes);
}

template <auto Formula>
void plain(const LoopArguments& arguments, size_t count) {
  const Arrays arrays(arguments);
  for (size_t at = 0; at < count; at += kStride) run_stride<Formula>(arrays, at);
}

/// Covered lanes keep their fast value, so that a result never depends on its neighbours.
template <class F>
HWY_NOINLINE void run_stride_carefully(const LoopArguments& arguments, size_t first) {
  const Arrays arrays(arguments);
  HWY_UNROLL(1)
  for (size_t at = first; at < first + kStride; at += kLanes) {
    const Mask covered = evaluate<F::covers>(arrays, at);
    const Floats value = evaluate<F::fast>(arrays, at);
    arrays.put(hn::AllTrue(kFloats, covered) ? value : hn::IfThenElse(covered, value, evaluate<F::careful>(arrays, at)),
               at);
  }
}

template <class F>
void guarded(const LoopArguments& arguments, size_t count) {
  const Arrays arrays(arguments);
  for (size_t at = 0; at < count; at += kStride) {
    // A long formula fills the CPU's window, which leaves too few loads under way to hide their latency.
    prefetch(arrays.a + at);
    Mask covered = evaluate<F::covers>(arrays, at);
    HWY_UNROLL(4)
    for (size_t chain = 1; chain < kChains; ++chain)
      covered = hn::And(covered, evaluate<F::covers>(arrays, at + chain * kLanes));
    if (HWY_LIKELY(hn::AllTrue(kFloats, covered))) {
      run_stride<F::fast>(arrays, at);
    } else {
      run_stride_carefully<F>(arguments, at);
    }
  }
}

template <class From, class To>
void convert(const LoopArguments& arguments, size_t count) {
  const auto* from = static_cast<const From*>(arguments.a);
  auto* to = static_cast<To*>(arguments.result);
  for (size_t at = 0; at < count; at += kLanes) store(load(from + at), to + at);
}

Loop function_loop(Function function) {
  // clang-format off
  switch (function) {
    case Function::copy: return plain<copy>;
    case Function::neg: return plain<neg>;
    case Function::abs: return plain<abs>;
    case Function::relu: return plain<relu>;
    case Function::sigmoid: return guarded<Sigmoid>;
    case Function::hardswish: return plain<hardswish>;
    case Function::gelu: return guarded<Gelu>;
    case Function::silu: return guarded<Silu>;
    case Function::reciprocal: return plain<reciprocal>;
    case Function::isnan: return plain<isnan>;
    case Function::log: return guarded<Log>;
    case Function::log10: return guarded<Log10>;
    case Function::log1p: return guarded<Log1p>;
    case Function::log2: return guarded<Log2>;
    case Function::exp: return guarded<Exp>;
    case Function::expm1: return guarded<Expm1>;
    case Function::erf: return plain<erf>;
    case Function::erfc: return guarded<Erfc>;
    case Function::cos: return guarded<Cos>;
    case Function::sin: return guarded<Sin>;
    case Function::tan: return guarded<Tan>;
    case Function::acos: return plain<acos>;
    case Function::asin: return plain<asin>;
    case Function::cosh: return guarded<Cosh>;
    case Function::sinh: return guarded<Sinh>;
    case Function::atan: return plain<atan>;
    case Function::tanh: return plain<tanh>;
    case Function::sqrt: return plain<sqrt>;
    case Function::rsqrt: return guarded<Rsqrt>;
    case Function::ceil: return plain<ceil>;
    case Function::floor: return plain<floor>;
    case Function::add: return plain<add>;
    case Function::sub: return plain<sub>;
    case Function::mul: return plain<mul>;
    case Function::div: return plain<div>;
    case Function::minimum: return plain<minimum>;
    case Function::maximum: return plain<maximum>;
    case Function::pow: return guarded<Pow>;
    case Function::gt: return plain<greater>;
    case Function::eq: return plain<equal>;
    case Function::where: return plain<where>;
    case Function::clamp: return plain<clamp>;
    case Function::gate: return plain<gate>;
    default: throw Error("no vector loop for {}", info_of(function).name);
  }
  // clang-format on
}

template <class Element>
Loop conversion_of(const LoopKind& kind) {
  return kind.form == LoopKind::widen ? convert<Element, float> : convert<float, Element>;
}

Loop conversion_loop(const LoopKind& kind) {
  switch (kind.dtype) {
    case DType::bf16:
      return conversion_of<hwy::bfloat16_t>(kind);
    case DType::f16:
      return conversion_of<hwy::float16_t>(kind);
    case DType::i32:
      return conversion_of<int32_t>(kind);
    case DType::u8:
    case DType::boolean:
      return conversion_of<uint8_t>(kind);
    case DType::f32:
    case DType::tf32:
    case DType::f8:
    case DType::i8:
    case DType::i16:
    case DType::i64:
    case DType::u16:
    case DType::u32:
      break;
  }
  return libm_loop(kind);  // which converts an element at a time
}

Loop loop_of(const LoopKind& kind) {
  if (kind.form == LoopKind::widen || kind.form == LoopKind::narrow) return conversion_loop(kind);
  if (kind.form == LoopKind::plus_product) return plain<plus_product>;
  if (kind.form == LoopKind::minus_product) return plain<minus_product>;
  return function_loop(kind.function);
}

int64_t target() { return HWY_TARGET; }

}  // namespace
}  // namespace tbench::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tbench::simd {

HWY_EXPORT(loop_of);
HWY_EXPORT(target);

Loop vector_loop(const LoopKind& kind) { return HWY_DYNAMIC_DISPATCH(loop_of)(kind); }

int64_t dispatched_target() { return HWY_DYNAMIC_DISPATCH(target)(); }

}  // namespace tbench::simd
#endif
