// A tile is a few rows of the input against one panel of the weight, two vectors wide. Its sums stay in registers: as
// integers within a block of the depth, and as floats across blocks.
#include "backends/cpu/kernels/packed_math.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/packed_math.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tbench::cpu::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

constexpr hn::Repartition<uint8_t, decltype(kInts)> kBytes;
constexpr hn::Repartition<int8_t, decltype(kInts)> kCodes;
constexpr hn::Repartition<int16_t, decltype(kInts)> kShorts;
using Bytes = hn::Vec<decltype(kBytes)>;
using Shorts = hn::Vec<decltype(kShorts)>;

constexpr int64_t kVectorBytes = kLanes * sizeof(float);
constexpr int kTileRows = HWY_TARGET == HWY_AVX3 ? 6 : 4;
constexpr bool kMayHaveVnni = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2;

HWY_INLINE Bytes load_bytes(const std::byte* from) { return hn::LoadU(kBytes, reinterpret_cast<const uint8_t*>(from)); }

HWY_INLINE auto repeat_quad(const int8_t* codes) {
  int32_t quad = 0;
  std::memcpy(&quad, codes, sizeof quad);
  return hn::BitCast(kCodes, hn::Set(kInts, quad));
}

/// Adds four products of unsigned weights and signed codes to each lane. Highway has that instruction only in a target
/// that leaves out Cascade Lake and all CPUs without AVX-512.
HWY_INLINE Ints add_quads(Ints sums, Bytes weights, hn::Vec<decltype(kCodes)> codes) {
#if HWY_TARGET == HWY_AVX3
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(weights.raw), "v"(codes.raw));
#elif HWY_TARGET == HWY_AVX2
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums.raw) : "x"(weights.raw), "x"(codes.raw));
#else
  sums = hn::SumOfMulQuadAccumulate(kInts, weights, codes, sums);
#endif
  return sums;
}

HWY_INLINE Ints add_pairs(Ints sums, Shorts pairs) {
  return sums + hn::WidenMulPairwiseAdd(kInts, pairs, hn::Set(kShorts, 1));
}

/// The unsigned weights of the four places from 4 * `quad` on, in one half of a panel.
template <int bits>
HWY_INLINE Bytes weights_of(const std::byte* block, int quad, int half) {
  if constexpr (bits == 8) return load_bytes(block + (2 * quad + half) * kVectorBytes);
  const auto word = hn::BitCast(kInts, load_bytes(block + (quad / 2 * 2 + half) * kVectorBytes));
  return hn::BitCast(kBytes, hn::And(quad % 2 == 0 ? word : hn::ShiftRight<4>(word), hn::Set(kInts, 0x0f0f0f0f)));
}

/// Adds one block's products to `sums`. Rows of `codes` lie `depth` apart.
template <int bits, bool vnni, int rows>
HWY_INLINE void add_block(const std::byte* block, const int8_t* codes, int64_t depth, Ints (&sums)[rows][2]) {
  Shorts pairs[rows][2];
  EACH(quad, kQuantisedBlock / 4) {
    const Bytes weights[2] = {weights_of<bits>(block, quad, 0), weights_of<bits>(block, quad, 1)};
    EACH(row, rows) {
      const auto x = repeat_quad(codes + row * depth + 4 * quad);
      EACH(half, 2) {
        if constexpr (vnni) {
          sums[row][half] = add_quads(sums[row][half], weights[half], x);
        } else if constexpr (bits == 4) {  // a whole block fits in 16 bits
          const Shorts more = hn::SatWidenMulPairwiseAdd(kShorts, weights[half], x);
          pairs[row][half] = quad == 0 ? more : pairs[row][half] + more;
        } else {  // signed weights hand their signs to the codes, since an offset would make the pairs saturate
          const auto w = hn::BitCast(kCodes, weights[half]);
          const auto signed_x = hn::IfNegativeThenNegOrUndefIfZero(w, x);
          sums[row][half] = add_pairs(sums[row][half],
                                      hn::SatWidenMulPairwiseAdd(kShorts, hn::BitCast(kBytes, hn::Abs(w)), signed_x));
        }
      }
    }
  }
  if constexpr (!vnni && bits == 4)
    EACH(row, rows) EACH(half, 2) sums[row][half] = add_pairs(sums[row][half], pairs[row][half]);
}

/// Asks for weights before they are needed, a little for each block that is computed.
struct Prefetcher {
  const std::byte* next;
  int64_t bytes_for_block;

  HWY_INLINE void advance() {
    for (int64_t line = 0; line < bytes_for_block; line += 64) __builtin_prefetch(next + line, 0, 2);
    next += bytes_for_block;
  }
};

template <int bits, bool vnni>
struct QuantisedTile {
  template <int rows>
  static HWY_INLINE void compute(const PanelProduct& product, const std::byte* panel, int64_t first_row,
                                 Prefetcher& ahead, Floats (&totals)[rows][2]) {
    const int64_t depth = product.sizes.depth;
    const int64_t blocks = depth / kQuantisedBlock;
    const int64_t blocks_in_group = product.sizes.group / kQuantisedBlock;
    const int8_t* codes = product.quantised.codes + first_row * depth;
    const float* scales = product.quantised.scales + first_row * blocks;
    const int32_t* corrections = product.quantised.corrections + first_row * blocks;
    const hwy::float16_t* of_weights = nullptr;
    for (int64_t block = 0, end_of_group = 0; block < blocks; ++block) {
      if (block == end_of_group) {
        of_weights = reinterpret_cast<const hwy::float16_t*>(std::exchange(panel, panel + kVectorBytes));
        end_of_group += blocks_in_group;
      }
      ahead.advance();
      Ints sums[rows][2];
      EACH(row, rows) EACH(half, 2) sums[row][half] = hn::Set(kInts, corrections[row * blocks + block]);
      add_block<bits, vnni>(panel, codes + block * kQuantisedBlock, depth, sums);
      panel += 2 * bits * kVectorBytes;
      EACH(half, 2) {
        const Floats scale = load(of_weights + half * kLanes);
        EACH(row, rows) {
          totals[row][half] = hn::MulAdd(hn::ConvertTo(kFloats, sums[row][half]),
                                         scale * splat(scales[row * blocks + block]), totals[row][half]);
        }
      }
    }
  }
};

template <class Half>
struct HalfTile {
  template <int rows>
  static HWY_INLINE void compute(const PanelProduct& product, const std::byte* panel, int64_t first_row,
                                 Prefetcher& ahead, Floats (&totals)[rows][2]) {
    const int64_t depth = product.sizes.depth;
    const float* x = product.x + first_row * depth;
    const auto* weights = reinterpret_cast<const Half*>(panel);
    for (int64_t first = 0; first < depth; first += kQuantisedBlock) {
      ahead.advance();
      Floats sums[rows][2];  // of their own, so that a block need not wait for the one before
      EACH(row, rows) EACH(half, 2) sums[row][half] = splat(0);
      for (int64_t place = first, end = std::min(depth, first + kQuantisedBlock); place < end; ++place) {
        const Floats w[2] = {load(weights + 2 * place * kLanes), load(weights + (2 * place + 1) * kLanes)};
        EACH(row, rows)
        EACH(half, 2) sums[row][half] = hn::MulAdd(w[half], splat(x[row * depth + place]), sums[row][half]);
      }
      EACH(row, rows) EACH(half, 2) totals[row][half] += sums[row][half];
    }
  }
};

template <class Tile, int rows>
HWY_NOINLINE void multiply_tile(const PanelProduct& product, int64_t panel, int64_t first_row, Prefetcher& shared) {
  const int64_t features = product.sizes.features;
  const int64_t first = panel * 2 * kLanes;
  const int64_t count = std::min<int64_t>(2 * kLanes, features - first);
  alignas(64) float room[rows][2 * kLanes];
  std::fill_n(room[0], 2 * kLanes, 0.0F);
  if (const float* bias = product.bias.read(first, count, 0)) std::copy_n(bias, count, room[0]);
  Floats totals[rows][2];
  EACH(row, rows) EACH(half, 2) totals[row][half] = load(room[0] + half * kLanes);

  Prefetcher ahead = shared;
  Tile::compute(product, product.panels + panel * product.panel_bytes, first_row, ahead, totals);
  shared = ahead;

  const bool is_direct = is_stored_as_float(product.y.dtype) && count == 2 * kLanes;
  EACH(row, rows) {
    float* to = is_direct ? product.y.floats() + (first_row + row) * features + first : room[row];
    EACH(half, 2) store(totals[row][half], to + half * kLanes);
  }
  for (int row = 0; !is_direct && row < rows; ++row)
    product.y.commit((first_row + row) * features + first, count, room[row]);
}

template <class Tile>
void multiply_panels(const PanelProduct& product, int64_t first_panel, int64_t end_panel) {
  constexpr int64_t kInputInCache = 1 << 21;  // elements, which every panel reads again
  constexpr int64_t kStreamingLead = 4096;    // bytes
  const int64_t depth = product.sizes.depth;
  const int64_t blocks = (depth + kQuantisedBlock - 1) / kQuantisedBlock;
  const int64_t most_rows = std::max<int64_t>(kInputInCache / depth / kTileRows, 16) * kTileRows;
  for (int64_t first = 0; first < product.sizes.rows; first += most_rows) {
    const int64_t count = std::min(most_rows, product.sizes.rows - first);
    const int64_t tiles = count / kTileRows + (count % kTileRows + 1) / 2;
    for (int64_t panel = first_panel; panel < end_panel; ++panel) {
      // One tile only streams. Several fetch the next panel between them, while they work on this one.
      Prefetcher ahead{
          product.panels + panel * product.panel_bytes + (tiles == 1 ? kStreamingLead : product.panel_bytes),
          (product.panel_bytes + blocks * tiles - 1) / (blocks * tiles)};
      int64_t row = first;
      for (; row + kTileRows <= first + count; row += kTileRows)
        multiply_tile<Tile, kTileRows>(product, panel, row, ahead);
      for (; row + 2 <= first + count; row += 2) multiply_tile<Tile, 2>(product, panel, row, ahead);
      if (row < first + count) multiply_tile<Tile, 1>(product, panel, row, ahead);
    }
  }
}

template <int bits>
void multiply_codes(const PanelProduct& product, int64_t first_panel, int64_t end_panel) {
  if constexpr (kMayHaveVnni) {
    if (product.has_vnni) return multiply_panels<QuantisedTile<bits, true>>(product, first_panel, end_panel);
  }
  multiply_panels<QuantisedTile<bits, false>>(product, first_panel, end_panel);
}

void multiply(const PanelProduct& product, int64_t first_panel, int64_t end_panel) {
  const PackedProduct& sizes = product.sizes;
  if (sizes.bits == 4) return multiply_codes<4>(product, first_panel, end_panel);
  if (sizes.bits == 8) return multiply_codes<8>(product, first_panel, end_panel);
  if (sizes.stored == DType::bf16) return multiply_panels<HalfTile<hwy::bfloat16_t>>(product, first_panel, end_panel);
  multiply_panels<HalfTile<hwy::float16_t>>(product, first_panel, end_panel);
}

void quantise(const float* x, int64_t blocks, int offset, QuantisedRows to) {
  constexpr int kVectors = kQuantisedBlock / kLanes;
  for (int64_t block = 0; block < blocks; ++block, x += kQuantisedBlock) {
    Ints bits = hn::Zero(kInts);  // as integers, so that a NaN is the largest
    EACH(vector, kVectors) bits = hn::Max(bits, bits_of(hn::Abs(load(x + vector * kLanes))));
    const auto largest = std::bit_cast<float>(hn::ReduceMax(kInts, bits));
    const bool is_ordinary = largest >= kLeastQuantised && largest < INFINITY;
    const Floats inverse = splat(127 / largest);
    Ints sums = hn::Zero(kInts);
    EACH(vector, kVectors) {
      const Ints codes = is_ordinary ? hn::NearestInt(load(x + vector * kLanes) * inverse) : hn::Zero(kInts);
      hn::StoreU(hn::DemoteTo(Elements<int8_t>(), codes), Elements<int8_t>(),
                 to.codes + block * kQuantisedBlock + vector * kLanes);
      sums += codes;
    }
    to.scales[block] = is_ordinary ? largest * (1.0F / 127) : (largest < INFINITY ? 0 : NAN);
    to.corrections[block] = -offset * hn::ReduceSum(kInts, sums);
  }
}

const PackedMath* packed_table() {
  static constexpr PackedMath kTable{2 * kLanes, quantise, multiply};
  return &kTable;
}

}  // namespace
}  // namespace tbench::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tbench::cpu {

HWY_EXPORT(packed_table);

const PackedMath& packed_math() { return *HWY_DYNAMIC_DISPATCH(packed_table)(); }

}  // namespace tbench::cpu
#endif
