// Device code that every generated kernel starts with: types, loads and stores, functions and reductions.
// It includes nothing, since a user's machine may have no headers, and also compiles as host C++ for the tests.

#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define EACH(count) UNROLL for (int v = 0; v < (count); ++v)

constexpr int kBlockSize = 256;

struct f16 {
  unsigned short bits;
};
struct bf16 {
  unsigned short bits;
};
struct f8 {
  unsigned char bits;
};
using f32 = float;
using tf32 = float;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;

DEVICE float infinity() { return __uint_as_float(0x7f800000U); }

template <class T>
DEVICE float widen(T value) {
  return static_cast<float>(value);
}
DEVICE float widen(bf16 value) { return __uint_as_float(static_cast<unsigned>(value.bits) << 16); }
DEVICE float widen(f8 value) {
  const unsigned rest = value.bits & 0x7fU;
  const float magnitude =
      rest < 8 ? rest / 512.F : __uint_as_float(rest == 0x7fU ? 0x7fc00000U : (rest << 20) + (120U << 23));
  return value.bits > 0x7fU ? -magnitude : magnitude;
}
DEVICE float widen(f16 value) {
#ifdef __CUDA_ARCH__
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
#else
  return host_f16_to_float(value.bits);
#endif
}

template <class T>
DEVICE T narrow(float value) {
  return static_cast<T>(value);
}
template <>
DEVICE bf16 narrow<bf16>(float value) {
  bf16 result;
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(result.bits) : "f"(value));
#else
  const unsigned bits = __float_as_uint(value);
  result.bits = value != value ? 0x7fffU : (bits + 0x7fffU + (bits >> 16 & 1U)) >> 16;
#endif
  return result;
}
template <>
DEVICE f8 narrow<f8>(float value) {
  const float magnitude = fminf(fabsf(value), 448.F);
  const unsigned rebiased = __float_as_uint(magnitude) - (120U << 23);
  const unsigned rest = magnitude < 1.F / 64 ? static_cast<unsigned>(rintf(magnitude * 512.F))
                                             : (rebiased + 0x7ffffU + (rebiased >> 20 & 1U)) >> 20;
  return {static_cast<unsigned char>(value != value ? 0x7fU : rest | (__float_as_uint(value) >> 24 & 0x80U))};
}
template <>
DEVICE f16 narrow<f16>(float value) {
  f16 result;
#ifdef __CUDA_ARCH__
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(value));
#else
  result.bits = host_float_to_f16(value);
#endif
  return result;
}

template <class T>
DEVICE float rounded(float value) {
  return widen(narrow<T>(value));
}

// Copying one of these is a single access of up to 16 bytes, or two of them.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T items[N];
};

// Reads N elements that lie `Stride` apart. With a stride of 1, `offset` must be a multiple of N.
template <class T, long long Stride, int N, class Index>
DEVICE void load(float (&values)[N], const void* buffer, Index offset) {
  const T* first = static_cast<const T*>(buffer) + offset;
  if constexpr (Stride == 1) {
    const Pack<T, N> pack = *reinterpret_cast<const Pack<T, N>*>(first);
    EACH(N) values[v] = widen(pack.items[v]);
  } else {
    EACH(N) values[v] = widen(first[v * Stride]);
  }
}

template <class T, long long Stride, int N, class Index>
DEVICE void store(const float (&values)[N], void* buffer, Index offset) {
  T* first = static_cast<T*>(buffer) + offset;
  if constexpr (Stride == 1) {
    Pack<T, N> pack;
    EACH(N) pack.items[v] = narrow<T>(values[v]);
    *reinterpret_cast<Pack<T, N>*>(first) = pack;
  } else {
    EACH(Stride == 0 ? 1 : N) first[v * Stride] = narrow<T>(values[v]);
  }
}

// The elementwise functions that CUDA's math library lacks under the same name.
DEVICE float copyf(float a) { return a; }
DEVICE float negf(float a) { return -a; }
DEVICE float absf(float a) { return fabsf(a); }
DEVICE float reluf(float a) { return a < 0.F ? 0.F : a; }
DEVICE float reciprocalf(float a) { return 1.F / a; }
DEVICE float sigmoidf(float a) { return 1.F / (1.F + expf(-a)); }
DEVICE float siluf(float a) { return a * sigmoidf(a); }
DEVICE float hardswishf(float a) { return a * fminf(fmaxf(a + 3.F, 0.F), 6.F) * (1.F / 6.F); }
DEVICE float geluf(float a) { return 0.5F * a * (1.F + erff(a * 0.70710678F)); }
DEVICE float isnanf(float a) { return a != a ? 1.F : 0.F; }
DEVICE float addf(float a, float b) { return a + b; }
DEVICE float subf(float a, float b) { return a - b; }
DEVICE float mulf(float a, float b) { return a * b; }
DEVICE float divf(float a, float b) { return a / b; }
DEVICE float minimumf(float a, float b) { return a < b || a != a ? a : b; }
DEVICE float maximumf(float a, float b) { return a > b || a != a ? a : b; }
DEVICE float gtf(float a, float b) { return a > b ? 1.F : 0.F; }
DEVICE float eqf(float a, float b) { return a == b ? 1.F : 0.F; }
DEVICE float wheref(float a, float b, float c) { return a != 0.F ? b : c; }
DEVICE float clampf(float a, float b, float c) { return minimumf(maximumf(a, b), c); }
DEVICE float gatef(float a, float b) { return b > 0.F ? a : 0.F; }

struct Sum {
  static DEVICE float start() { return 0.F; }
  static DEVICE float of(float a, float b) { return a + b; }
};
struct Max {
  static DEVICE float start() { return -infinity(); }
  static DEVICE float of(float a, float b) { return maximumf(a, b); }
};

// Combines each value over `Lanes` threads that stand `Spacing` apart, and gives all of them the result.
// Both are powers of two. Every thread of the block must call it.
template <class Op, int Lanes, int Spacing, int N>
DEVICE void fold_columns(float (&values)[N]) {
  constexpr int kSpan = Lanes * Spacing;
  UNROLL for (int distance = Spacing; distance < kSpan && distance < 32; distance *= 2) {
    EACH(N) values[v] = Op::of(values[v], __shfl_xor_sync(0xffffffffU, values[v], distance));
  }
  if constexpr (Lanes > 1 && kSpan > 32) {
    constexpr int kApart = Spacing < 32 ? 32 : Spacing;
    __shared__ float shared[N][kBlockSize];
    EACH(N) shared[v][threadIdx.x] = values[v];
    __syncthreads();
    const int first = threadIdx.x / kSpan * kSpan + threadIdx.x % kApart;
    EACH(N) values[v] = shared[v][first];
    UNROLL for (int other = kApart; other < kSpan; other += kApart) {
      EACH(N) values[v] = Op::of(values[v], shared[v][first + other]);
    }
    __syncthreads();
  }
}

// The same for neighbouring threads whose N values all belong to one row.
template <class Op, int Lanes, int N>
DEVICE void fold_row(float (&values)[N]) {
  float total[1] = {values[0]};
  EACH(N - 1) total[0] = Op::of(total[0], values[v + 1]);
  fold_columns<Op, Lanes, 1>(total);
  EACH(N) values[v] = total[0];
}

// Copies one tile of a matrix whose rows become columns, so that both reads and writes are coalesced.
// M has the source's `rows` and `columns`, the stride of its rows `from_stride`, and that of the copy's `to_stride`.
template <class From, class To, class M, int Tile>
DEVICE void transpose_tile(const From* from, To* to, long long first_row, long long first_column) {
  __shared__ float tile[Tile][Tile + 1];  // one more column keeps a warp out of a single bank
  constexpr int kLines = kBlockSize / Tile;
  const int across = threadIdx.x % Tile;
  EACH(Tile / kLines) {
    const int down = threadIdx.x / Tile + v * kLines;
    if (first_row + down < M::rows && first_column + across < M::columns) {
      tile[down][across] = widen(from[(first_row + down) * M::from_stride + first_column + across]);
    }
  }
  __syncthreads();
  EACH(Tile / kLines) {
    const int down = threadIdx.x / Tile + v * kLines;
    if (first_column + down < M::columns && first_row + across < M::rows) {
      to[(first_column + down) * M::to_stride + first_row + across] = narrow<To>(tile[across][down]);
    }
  }
}
