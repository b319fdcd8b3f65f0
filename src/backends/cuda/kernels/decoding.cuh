// Device code for a decoder's step: products of a few rows with packed weights, and attention over a cache.
// graph/packed_product.hpp has the formats.

constexpr int kWarp = 32;
constexpr int kWarps = kBlockSize / kWarp;
constexpr int kQuantisedBlock = 32;

template <class T>
DEVICE void quantise_block(const T* x, float least, float* scale, i8* codes) {
  float largest = 0.F;
  EACH(kQuantisedBlock) largest = maximumf(largest, fabsf(widen(x[v])));
  const bool is_ordinary = largest >= least && largest < infinity();
  *scale = is_ordinary ? largest / 127.F : largest * 0.F;
  EACH(kQuantisedBlock) codes[v] = is_ordinary ? static_cast<i8>(rintf(widen(x[v]) * (127.F / largest))) : 0;
}

// One element of a weight, by its row-major index.
template <int Bits, long long Group, class Stored>
DEVICE float weight_at(const Stored* weight, const f16* scales, long long index) {
  if constexpr (Bits == 4) {
    return ((weight[index / 2] >> (index % 2 * 4) & 15) - 8) * widen(scales[index / Group]);
  } else if constexpr (Bits == 8) {
    return weight[index] * widen(scales[index / Group]);
  } else {
    return widen(weight[index]);
  }
}

DEVICE int add_quad(int sum, int a, int b) {
#ifdef __CUDA_ARCH__
  asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
  EACH(4) sum += static_cast<i8>(a >> 8 * v) * static_cast<i8>(b >> 8 * v);
#endif
  return sum;
}

// Four 4-bit codes as signed bytes.
DEVICE int signed_quad(unsigned codes) {
  codes = (codes | codes << 8) & 0x00ff00ffU;
  codes = (codes | codes << 4) & 0x0f0f0f0fU;
  return ((codes | 0x80808080U) - 0x08080808U) ^ 0x80808080U;
}

// A warp for each feature. P has `rows`, `features`, `depth`, `bits` and `group`.
template <class P>
DEVICE long long feature_of_warp() {
  const long long feature = static_cast<long long>(blockIdx.x) * kWarps + threadIdx.x / kWarp;
  return feature < P::features ? feature : P::features - 1;  // a spare warp repeats the last
}

template <class P, class T>
DEVICE void store_feature(float (&sums)[P::rows], const T* bias, T* y) {
  fold_columns<Sum, kWarp, 1>(sums);
  const long long feature = feature_of_warp<P>();
  if (threadIdx.x % kWarp != 0) return;
  EACH(P::rows) y[v * P::features + feature] = narrow<T>(sums[v] + (bias ? widen(bias[feature]) : 0.F));
}

template <class P, class T>
DEVICE void multiply_codes(const float* x_scales, const i8* x, const void* weight, const f16* scales, const T* bias,
                           T* y) {
  constexpr long long kBlocks = P::depth / kQuantisedBlock;
  const long long feature = feature_of_warp<P>();
  float sums[P::rows] = {};
  for (long long block = threadIdx.x % kWarp; block < kBlocks; block += kWarp) {
    const auto words = static_cast<const Pack<unsigned, P::bits>*>(weight)[feature * kBlocks + block];
    int quads[8];
    EACH(8)
    quads[v] = P::bits == 8 ? words.items[v % P::bits] : signed_quad(words.items[v / 2] >> v % 2 * 16 & 0xffffU);
    const float scale = widen(scales[(feature * P::depth + block * kQuantisedBlock) / P::group]);
    UNROLL for (int row = 0; row < P::rows; ++row) {
      const auto codes = reinterpret_cast<const Pack<int, 8>*>(x)[row * kBlocks + block];
      int sum = 0;
      EACH(8) sum = add_quad(sum, quads[v], codes.items[v]);
      sums[row] += sum * (scale * x_scales[row * kBlocks + block]);
    }
  }
  store_feature<P>(sums, bias, y);
}

template <class P, class Half, class T>
DEVICE void multiply_halves(const float* x, const Half* weight, const T* bias, T* y) {
  constexpr int kRun = P::depth % 8 == 0 ? 8 : 1;
  const long long feature = feature_of_warp<P>();
  float sums[P::rows] = {};
  for (long long place = threadIdx.x % kWarp * kRun; place < P::depth; place += kWarp * kRun) {
    float w[kRun], inputs[kRun];
    load<Half, 1>(w, weight, feature * P::depth + place);
    UNROLL for (int row = 0; row < P::rows; ++row) {
      load<float, 1>(inputs, x, row * P::depth + place);
      EACH(kRun) sums[row] += w[v] * inputs[v];
    }
  }
  store_feature<P>(sums, bias, y);
}

// A block for each query head, whose warps take the keys in turns. A has `group`, `capacity` and `width`.
template <class A, class T, class Cached>
DEVICE void attend_to_cache(const T* q, const Cached* keys, const Cached* values, const bool* visible, float scale,
                            T* y) {
  constexpr int kEach = (A::width + kWarp - 1) / kWarp;
  const int lane = threadIdx.x % kWarp;
  const long long head = blockIdx.x;
  float query[kEach], mixed[kEach] = {};
  EACH(kEach) query[v] = lane + v * kWarp < A::width ? widen(q[head * A::width + lane + v * kWarp]) : 0.F;
  float top = -infinity(), total[1] = {};
  for (long long first = 0; first < A::capacity && visible[first]; first += kWarps) {
    const long long key = first + threadIdx.x / kWarp;
    const bool is_seen = key < A::capacity && visible[key];
    const long long start = (head / A::group * A::capacity + key) * A::width + lane;
    float score[1] = {};
    EACH(kEach) if (is_seen && lane + v * kWarp < A::width) score[0] += query[v] * widen(keys[start + v * kWarp]);
    fold_columns<Sum, kWarp, 1>(score);
    if (!is_seen) continue;
    const float higher = maximumf(top, score[0] * scale);
    const float fade = expf(top - higher), share = expf(score[0] * scale - higher);
    EACH(kEach) if (lane + v * kWarp < A::width) mixed[v] = mixed[v] * fade + share * widen(values[start + v * kWarp]);
    total[0] = total[0] * fade + share;
    top = higher;
  }
  float highest[1] = {top};
  fold_columns<Max, kWarps, kWarp>(highest);
  const float fade = expf(top - highest[0]);
  total[0] *= fade;
  EACH(kEach) mixed[v] *= fade;
  fold_columns<Sum, kWarps, kWarp>(total);
  fold_columns<Sum, kWarps, kWarp>(mixed);
  if (threadIdx.x >= kWarp) return;
  EACH(kEach) if (lane + v * kWarp < A::width) y[head * A::width + lane + v * kWarp] = narrow<T>(mixed[v] / total[0]);
}
