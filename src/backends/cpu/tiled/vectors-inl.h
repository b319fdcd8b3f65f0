// What the tiled kernels' vector loops share.
#if defined(TBENCH_TILED_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TBENCH_TILED_VECTORS_INL_H
#undef TBENCH_TILED_VECTORS_INL_H
#else
#define TBENCH_TILED_VECTORS_INL_H
#endif

#include "backends/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tbench::simd::HWY_NAMESPACE {

inline constexpr int64_t kWidth = kLanes;

/// Calls `body(first)` for vectors that cover at least a vector's worth of elements. The last may overlap the one
/// before it, so `body` must not work in place.
template <class Body>
HWY_INLINE void cover_with_vectors(int64_t count, Body body) {
  for (int64_t first = 0; first < count; first += kWidth) body(HWY_MIN(first, count - kWidth));
}

}  // namespace tbench::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
