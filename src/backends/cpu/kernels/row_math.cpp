#include "backends/cpu/kernels/row_math.hpp"

#include <cfloat>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/row_math.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tbench::cpu::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;
using In = const float*;

constexpr int64_t kStep = kLanes;

/// One vector's place in a row. A loop's body is written once against these two.
struct Whole {
  int64_t at;
  template <class Element>
  HWY_INLINE Floats get(const Element* row) const {
    return load(row + at);
  }
  template <class Element>
  HWY_INLINE void put(Floats values, Element* row) const {
    store(values, row + at);
  }
  HWY_INLINE Floats or_else(Floats values, float /*neutral*/) const { return values; }
};

struct Tail {
  int64_t at;
  size_t count;
  template <class Element>
  HWY_INLINE Floats get(const Element* row) const {
    return load_first(row + at, count);
  }
  template <class Element>
  HWY_INLINE void put(Floats values, Element* row) const {
    store_first(values, row + at, count);
  }
  HWY_INLINE Floats or_else(Floats values, float neutral) const {
    return hn::IfThenElse(hn::FirstN(kFloats, count), values, splat(neutral));
  }
};

template <class Body>
HWY_INLINE void for_vectors(int64_t n, Body body) {
  int64_t at = 0;
  for (; at + kStep <= n; at += kStep) body(Whole{at});
  if (at < n) body(Tail{at, static_cast<size_t>(n - at)});
}

/// Combines `term` over a row, in four chains so that no addition waits for the one before.
template <class Term, class Combine>
HWY_INLINE Floats fold(int64_t n, float neutral, Term term, Combine combine) {
  Floats a = splat(neutral), b = a, c = a, d = a;
  int64_t at = 0;
  for (; at + 4 * kStep <= n; at += 4 * kStep) {
    a = combine(a, term(Whole{at}));
    b = combine(b, term(Whole{at + kStep}));
    c = combine(c, term(Whole{at + 2 * kStep}));
    d = combine(d, term(Whole{at + 3 * kStep}));
  }
  for (; at + kStep <= n; at += kStep) a = combine(a, term(Whole{at}));
  if (const Tail tail{at, static_cast<size_t>(n - at)}; at < n) b = combine(b, tail.or_else(term(tail), neutral));
  return combine(combine(a, b), combine(c, d));
}

template <class Term>
HWY_INLINE float sum_of(int64_t n, Term term) {
  return hn::ReduceSum(kFloats, fold(n, 0, term, [](Floats a, Floats b) HWY_ATTR { return a + b; }));
}

/// All bits set is a NaN, so this keeps one from either side.
HWY_INLINE Floats larger(Floats a, Floats b) {
  return hn::Or(hn::Max(a, b), hn::VecFromMask(kFloats, hn::IsEitherNaN(a, b)));
}

template <class From, class To>
void convert(const From* x, To* y, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR { v.put(v.get(x), y); });
}

void widen(DType dtype, const void* halves, float* y, int64_t n) {
  if (dtype == DType::bf16) return convert(static_cast<const hwy::bfloat16_t*>(halves), y, n);
  if (dtype == DType::f16) return convert(static_cast<const hwy::float16_t*>(halves), y, n);
  traits_of(dtype).to_floats(halves, std::span(y, n));
}

void narrow(DType dtype, In x, void* halves, int64_t n) {
  if (dtype == DType::bf16) return convert(x, static_cast<hwy::bfloat16_t*>(halves), n);
  if (dtype == DType::f16) return convert(x, static_cast<hwy::float16_t*>(halves), n);
  traits_of(dtype).from_floats(std::span(x, n), halves);
}

float sum(In x, int64_t n) {
  return sum_of(n, [&](auto v) HWY_ATTR { return v.get(x); });
}

float max(In x, int64_t n) {
  constexpr int64_t kAhead = 1024;  // the rows of a tensor follow one another
  const Floats lanes = fold(
      n, -INFINITY,
      [&](auto v) HWY_ATTR {
        __builtin_prefetch(x + v.at + kAhead);
        return v.get(x);
      },
      [](Floats a, Floats b) HWY_ATTR { return larger(a, b); });
  return hn::AllFalse(kFloats, hn::IsNaN(lanes)) ? hn::ReduceMax(kFloats, lanes) : NAN;
}

float dot(In x, In y, int64_t n) {
  return sum_of(n, [&](auto v) HWY_ATTR { return v.get(x) * v.get(y); });
}

float squares_around(In x, float centre, int64_t n) {
  return sum_of(n, [&](auto v) HWY_ATTR {
    const Floats offset = v.get(x) - splat(centre);
    return offset * offset;
  });
}

void fill(float value, float* y, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR { v.put(splat(value), y); });
}

void scale(In x, float factor, float* y, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR { v.put(v.get(x) * splat(factor), y); });
}

void add_to(In x, float* total, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR { v.put(v.get(total) + v.get(x), total); });
}

void add_scaled(In x, float factor, float* total, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR { v.put(hn::MulAdd(v.get(x), splat(factor), v.get(total)), total); });
}

void row_dots(In rows, int64_t count, In x, float* dots, int64_t n) {
  for (int64_t row = 0; row < count; ++row, rows += n) {
    Floats sums = splat(0);
    for_vectors(n, [&](auto v) HWY_ATTR { sums = hn::MulAdd(v.get(rows), v.get(x), sums); });
    dots[row] = hn::ReduceSum(kFloats, sums);
  }
}

void add_rows(In rows, int64_t count, In factors, float* total, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR {
    Floats even = v.get(total), odd = splat(0);
    for (int64_t row = 0; row + 1 < count; row += 2) {
      even = hn::MulAdd(v.get(rows + row * n), splat(factors[row]), even);
      odd = hn::MulAdd(v.get(rows + (row + 1) * n), splat(factors[row + 1]), odd);
    }
    if (count % 2 == 1) even = hn::MulAdd(v.get(rows + (count - 1) * n), splat(factors[count - 1]), even);
    v.put(even + odd, total);
  });
}

void hide(const uint8_t* shown, float* y, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR {
    v.put(v.get(y) - hn::IfThenElseZero(hn::Eq(v.get(shown), splat(0)), splat(INFINITY)), y);
  });
}

void rotate_halves(In x, In cosines, In sines, float sign, float* y, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR {
    const Floats first = v.get(x), second = v.get(x + n), cosine = v.get(cosines), sine = v.get(sines) * splat(sign);
    v.put(hn::NegMulAdd(second, sine, first * cosine), y);
    v.put(hn::MulAdd(first, sine, second * cosine), y + n);
  });
}

void rotate_neighbours(In x, In cosines, In sines, float sign, float* y, int64_t n) {
  int64_t at = 0;
  for (; at + kStep <= n; at += kStep) {
    Floats first, second;
    hn::LoadInterleaved2(kFloats, x + 2 * at, first, second);
    const Floats cosine = load(cosines + at), sine = load(sines + at) * splat(sign);
    hn::StoreInterleaved2(hn::NegMulAdd(second, sine, first * cosine), hn::MulAdd(first, sine, second * cosine),
                          kFloats, y + 2 * at);
  }
  for (; at < n; ++at) rotate_halves(x + 2 * at, cosines + at, sines + at, sign, y + 2 * at, 1);
}

void max_to(In x, float* total, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR { v.put(larger(v.get(total), v.get(x)), total); });
}

float exponentials(In x, float largest, float factor, float* y, int64_t n) {
  return sum_of(n, [&](auto v) HWY_ATTR {
    const Floats value = exp_or_zero((v.get(x) - splat(largest)) * splat(factor));
    v.put(value, y);
    return value;
  });
}

float softmax_terms(float* x, float factor, int64_t n) {
  // A NaN that this maximum drops still reaches the sum.
  const Floats lanes = fold(
      n, -FLT_MAX, [&](auto v) HWY_ATTR { return v.get(x); },
      [](Floats a, Floats b) HWY_ATTR { return hn::Max(a, b); });
  const Floats largest = hn::MaxOfLanes(kFloats, lanes), to_base_two = splat(factor * kLog2E);
  return sum_of(n, [&](auto v) HWY_ATTR {
    const Floats value = exp2_or_zero((v.get(x) - largest) * to_base_two);
    v.put(value, x);
    return value;
  });
}

void softmax_gradient(In y, In dy, float dot, float factor, float* dx, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR { v.put(v.get(y) * splat(factor) * (v.get(dy) - splat(dot)), dx); });
}

void normalise(In x, float mean, float inverse, In scale, In shift, float* y, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR {
    const Floats normalised = (v.get(x) - splat(mean)) * splat(inverse);
    v.put(hn::MulAdd(normalised, v.get(scale), shift != nullptr ? v.get(shift) : splat(0)), y);
  });
}

void normalise_gradient(In x, float mean, float inverse, In scale, In dy, float* dx, float* dscale, float* dshift,
                        int64_t n) {
  const auto normalised = [&](auto v) HWY_ATTR { return (v.get(x) - splat(mean)) * splat(inverse); };
  const float weighted = sum_of(n, [&](auto v) HWY_ATTR { return v.get(dy) * v.get(scale) * normalised(v); }) / n;
  const float plain = dshift != nullptr ? dot(dy, scale, n) / n : 0;
  for_vectors(n, [&](auto v) HWY_ATTR {
    const Floats g = v.get(dy);
    const Floats unit = normalised(v);
    v.put(hn::MulAdd(g, unit, v.get(dscale)), dscale);
    if (dshift != nullptr) v.put(g + v.get(dshift), dshift);
    v.put(hn::MulSub(g, v.get(scale), hn::MulAdd(unit, splat(weighted), splat(plain))) * splat(inverse), dx);
  });
}

template <class Place>
HWY_INLINE Floats gated(Place v, In dy, In gate) {
  return gate != nullptr ? hn::IfThenElseZero(hn::Gt(v.get(gate), splat(0)), v.get(dy)) : v.get(dy);
}

void channel_sums(In x, In centre, In dy, In gate, float* plain, float* weighted, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR {
    const Floats offset = v.get(x) - v.get(centre);
    const Floats g = dy != nullptr ? gated(v, dy, gate) : offset;
    v.put(v.get(plain) + g, plain);
    v.put(hn::MulAdd(g, offset, v.get(weighted)), weighted);
  });
}

void channel_apply(In x, In centre, In a, In b, In residual, bool relu, float* y, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR {
    Floats value = hn::MulAdd(v.get(x) - v.get(centre), v.get(a), v.get(b));
    if (residual != nullptr) value += v.get(residual);
    v.put(relu ? hn::IfThenZeroElse(hn::Lt(value, splat(0)), value) : value, y);
  });
}

void channel_gradient(In x, In centre, In dy, In gate, In a, In b, In c, float* dx, int64_t n) {
  for_vectors(n, [&](auto v) HWY_ATTR {
    v.put(hn::MulAdd(gated(v, dy, gate), v.get(a), hn::MulAdd(v.get(x) - v.get(centre), v.get(b), v.get(c))), dx);
  });
}

const RowMath* table() {
  static constexpr RowMath kTable{widen,
                                  narrow,
                                  sum,
                                  max,
                                  dot,
                                  squares_around,
                                  fill,
                                  scale,
                                  add_to,
                                  max_to,
                                  add_scaled,
                                  row_dots,
                                  add_rows,
                                  hide,
                                  rotate_halves,
                                  rotate_neighbours,
                                  exponentials,
                                  softmax_terms,
                                  softmax_gradient,
                                  normalise,
                                  normalise_gradient,
                                  channel_sums,
                                  channel_apply,
                                  channel_gradient};
  return &kTable;
}

}  // namespace
}  // namespace tbench::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tbench::cpu {

HWY_EXPORT(table);

const RowMath& row_math() { return *HWY_DYNAMIC_DISPATCH(table)(); }

}  // namespace tbench::cpu
#endif
