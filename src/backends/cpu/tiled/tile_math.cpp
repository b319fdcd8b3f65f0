#include "backends/cpu/tiled/tile_math.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/tiled/tile_math.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/tiled/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tbench::cpu::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

constexpr int kPanelVectors = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE2 ? 2 : 4;  // of 16 registers, or 32
constexpr int kRows = 6;

/// Only a tile's last vector may be partly outside the result.
template <int vectors>
struct Edge {
  int64_t last_lanes;

  HWY_INLINE Floats get(const float* row, int vector) const {
    const float* from = row + vector * kWidth;
    return vector + 1 < vectors || (HWY_TARGET != HWY_AVX3 && last_lanes == kWidth) ? load(from)
                                                                                    : load_first(from, last_lanes);
  }
  HWY_INLINE void put(Floats values, float* row, int vector) const {
    if (vector + 1 < vectors || last_lanes == kWidth) return store(values, row + vector * kWidth);
    store_first(values, row + vector * kWidth, last_lanes);
  }
};

template <int rows, int vectors>
HWY_INLINE void add_products(const Tile& tile, Floats (&sums)[rows][vectors]) {
  const float* a[rows];
  EACH(row, rows) a[row] = tile.a[row];
  const float* b = tile.b;
  const std::byte* ahead = tile.ahead;
  for (const int64_t run : tile.runs) {
    int64_t at = run;
    const int64_t end = run + tile.run_length * tile.a_step;
    do {
      __builtin_prefetch(ahead, 0, 2);
      ahead += tile.ahead_step;
      Floats right[vectors];
      EACH(vector, vectors) right[vector] = load(b + vector * kWidth);
      EACH(row, rows) {
        const Floats left = splat(a[row][at]);
        EACH(vector, vectors) sums[row][vector] = hn::MulAdd(left, right[vector], sums[row][vector]);
      }
      b += tile.b_step;
      at += tile.a_step;
    } while (at != end);
  }
}

template <int rows, int vectors>
HWY_NOINLINE void multiply_tile(const Tile& tile) {
  constexpr int kVectorsInLine = 64 / sizeof(Floats);
  const Edge<vectors> edge{tile.columns - (vectors - 1) * kWidth};
  const Finish& finish = tile.finish;
  Floats sums[rows][vectors];
  EACH(vector, vectors) {
    const Floats bias = finish.bias != nullptr ? edge.get(finish.bias, vector) : splat(0);
    EACH(row, rows) sums[row][vector] = bias;
  }
  // What the end needs from memory is on its way meanwhile.
  const float* addend = finish.addend != nullptr ? finish.addend : tile.c;
  const int64_t addend_stride = finish.addend != nullptr ? finish.stride : tile.c_stride;
  for (int row = 0; row < rows; ++row) {
    EACH(line, (vectors + kVectorsInLine - 1) / kVectorsInLine) {
      __builtin_prefetch(tile.c + row * tile.c_stride + line * 16, 1);
      __builtin_prefetch(addend + row * addend_stride + line * 16);
    }
  }

  add_products(tile, sums);

  for (const bool is_addend : {false, true}) {
    if (is_addend ? finish.addend == nullptr : !tile.accumulates) continue;
    const float* from = is_addend ? finish.addend : tile.c;
    const int64_t stride = is_addend ? finish.stride : tile.c_stride;
    EACH(row, rows) EACH(vector, vectors) sums[row][vector] += edge.get(from + row * stride, vector);
  }
  if (finish.has_bounds()) {
    const Floats low = splat(finish.low), high = splat(finish.high);
    EACH(row, rows) EACH(vector, vectors) sums[row][vector] = within(sums[row][vector], low, high);
  }
  float* const c = tile.c;
  const int64_t c_stride = tile.c_stride;
  EACH(row, rows) EACH(vector, vectors) edge.put(sums[row][vector], c + row * c_stride, vector);
}

template <int vectors = kPanelVectors>
void multiply(const Tile& tile, int rows) {
  if constexpr (vectors > 1) {
    if (tile.columns <= (vectors - 1) * kWidth) return multiply<vectors - 1>(tile, rows);
  }
  if constexpr (vectors < kPanelVectors) {
    if (rows == Tile::kMostRows) return multiply_tile<Tile::kMostRows, vectors>(tile);
  }
  if (rows == kRows) return multiply_tile<kRows, vectors>(tile);
  if (rows == 4) return multiply_tile<4, vectors>(tile);
  if (rows == 2) return multiply_tile<2, vectors>(tile);
  multiply_tile<1, vectors>(tile);
}

/// Four neighbouring elements from each of the columns that lie `stride` apart.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_fours(Tag tag, const float* from, int64_t stride) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_fours(half, from + hn::MaxLanes(half) / 4 * stride, stride),
                       load_fours(half, from, stride));
  }
}

/// Four rows of a vector's worth of columns.
HWY_INLINE void transpose_four(const float* from, int64_t stride, float* to, int64_t width) {
  Floats x[4];
  EACH(column, 4) x[column] = load_fours(kFloats, from + column * stride, 4 * stride);
  const Floats halves[2][2] = {{hn::InterleaveLower(kFloats, x[0], x[2]), hn::InterleaveLower(kFloats, x[1], x[3])},
                               {hn::InterleaveUpper(kFloats, x[0], x[2]), hn::InterleaveUpper(kFloats, x[1], x[3])}};
  EACH(pair, 2) {
    store(hn::InterleaveLower(kFloats, halves[pair][0], halves[pair][1]), to + 2 * pair * width);
    store(hn::InterleaveUpper(kFloats, halves[pair][0], halves[pair][1]), to + (2 * pair + 1) * width);
  }
}

HWY_INLINE void pack_columns(const StridedMatrix& from, int64_t rows, int64_t columns, float* to, int64_t width) {
  for (int64_t column = 0; column < columns; column += kWidth) {
    const int64_t count = HWY_MIN(kWidth, columns - column);
    const float* first = from.first + column * from.column_stride;
    int64_t row = 0;
    for (; count == kWidth && row + 4 <= rows; row += 4)
      transpose_four(first + row, from.column_stride, to + row * width + column, width);
    for (; row < rows; ++row) {
      store(splat(0), to + row * width + column);
      for (int64_t lane = 0; lane < count; ++lane)
        to[row * width + column + lane] = first[lane * from.column_stride + row];
    }
  }
}

void pack(const StridedMatrix& matrix, int64_t rows, int64_t columns, float* to) {
  constexpr int64_t kRowsAhead = 8;
  const StridedMatrix from = matrix;
  const int64_t width = (columns + kWidth - 1) / kWidth * kWidth;
  if (from.column_stride != 1) return pack_columns(from, rows, columns, to, width);
  for (int64_t row = 0; row < rows; ++row, to += width) {
    const float* first = from.first + row * from.row_stride;
    int64_t column = 0;
    for (; column + kWidth <= columns; column += kWidth) {
      __builtin_prefetch(first + kRowsAhead * from.row_stride + column);
      store(load(first + column), to + column);
    }
    if (column < columns) store(load_first(first + column, columns - column), to + column);
  }
}

void add_rows(const float* factors, const StridedMatrix& rows, int64_t columns, bool accumulates, float* c) {
  constexpr int kCount = TileMath::kRowsAtOnce;
  Floats left[kCount];
  EACH(row, kCount) left[row] = splat(factors[row]);
  const float* const first = rows.first;
  const int64_t stride = rows.row_stride;
  for (int64_t column = 0; column < columns; column += kWidth) {
    Floats sum = accumulates ? load(c + column) : splat(0);
    EACH(row, kCount) sum = hn::MulAdd(left[row], load(first + row * stride + column), sum);
    store(sum, c + column);
  }
}

const TileMath* tile_table() {
  static constexpr TileMath kTable{kWidth, kPanelVectors * kWidth, kRows, Tile::kMostRows, multiply<>, pack, add_rows};
  return &kTable;
}

}  // namespace
}  // namespace tbench::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tbench::cpu {

HWY_EXPORT(tile_table);

const TileMath& tile_math() { return *HWY_DYNAMIC_DISPATCH(tile_table)(); }

}  // namespace tbench::cpu
#endif
