#include "graph/reference/contraction.hpp"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/vectors.hpp"

namespace tbench {
namespace {

// A tile of the result stays in registers, and a block of `b` in the second-level cache.
constexpr int64_t kTileRows = 6;
constexpr int64_t kBlockRows = 128 * kTileRows;
constexpr int64_t kBlockColumns = 256;
constexpr int64_t kBlockDepth = 256;

template <class T>
struct Tensors {
  const Values& a;
  const Values& b;
  int64_t a_start, b_start;
  T* c;
  T* squares;
};

/// The offsets of up to `most` trips from `first` on, in two tensors.
template <int64_t most>
struct Trips {
  Trips(const Loops& loops, int64_t first, int64_t Loop::* one_tensor, int64_t Loop::* other_tensor)
      : count(std::min(most, trips_of(loops) - first)) {
    offsets_of(loops, one_tensor, first, std::span(one).first(count));
    offsets_of(loops, other_tensor, first, std::span(other).first(count));
  }

  int64_t count;
  std::array<int64_t, most> one, other;
};

/// Up to kTileRows rows and two vectors of columns. Both factors are packed, one step of the depth after another.
template <class T, size_t bytes>
struct Tile {
  typedef T Vector __attribute__((vector_size(bytes), may_alias, aligned(sizeof(T))));
  static constexpr int64_t kLanes = bytes / sizeof(T);
  static constexpr int64_t kColumns = 2 * kLanes;

  std::span<const int64_t> rows, columns;  ///< offsets in the result
  bool dense;

  template <bool squared>
  void add(const T* a, const T* b, int64_t depth, int64_t every, T* result) const {
    Vector sums[kTileRows][2] = {};
    for (int64_t step = 0; step < depth; step += every) {
      Vector low = *reinterpret_cast<const Vector*>(b + step * kColumns);
      Vector high = *reinterpret_cast<const Vector*>(b + step * kColumns + kLanes);
      if constexpr (squared) {
        low *= low;
        high *= high;
      }
#pragma GCC unroll 6
      for (int64_t row = 0; row < kTileRows; ++row) {
        const T factor = a[row * kBlockDepth + step] * (squared ? a[row * kBlockDepth + step] : 1);
        sums[row][0] += factor * low;
        sums[row][1] += factor * high;
      }
    }
    T spilled[kTileRows][kColumns];
#pragma GCC unroll 6
    for (int64_t row = 0; row < kTileRows; ++row) {
      *reinterpret_cast<Vector*>(spilled[row]) = sums[row][0];
      *reinterpret_cast<Vector*>(spilled[row] + kLanes) = sums[row][1];
    }
    for (size_t row = 0; row < rows.size(); ++row) {
      T* line = result + rows[row];
      if (dense) {
        for (const int64_t lane : {int64_t{0}, kLanes})
          *reinterpret_cast<Vector*>(line + columns[0] + lane) += *reinterpret_cast<Vector*>(spilled[row] + lane);
      } else {
        for (size_t column = 0; column < columns.size(); ++column) line[columns[column]] += spilled[row][column];
      }
    }
  }
};

template <class T, size_t bytes>
void contract_block(const Contraction& contraction, Tensors<T> at, int64_t first_row, int64_t first_column, T* room) {
  constexpr int64_t kColumns = Tile<T, bytes>::kColumns;
  const Trips<kBlockRows> rows(contraction.rows, first_row, &Loop::a, &Loop::c);
  const Trips<kBlockColumns> columns(contraction.columns, first_column, &Loop::b, &Loop::c);
  const auto columns_from = [&](const auto& offsets, int64_t first) {
    return std::span(offsets).subspan(first, std::min(kColumns, columns.count - first));
  };
  const auto is_dense = [](std::span<const int64_t> offsets) {
    const auto has_gap = [](int64_t one, int64_t next) { return next != one + 1; };
    return offsets.size() == kColumns && std::ranges::adjacent_find(offsets, has_gap) == offsets.end();
  };
  std::array<bool, kBlockColumns> dense_results;
  for (int64_t column = 0; column < columns.count; column += kColumns)
    dense_results[column] = is_dense(columns_from(columns.other, column));
  const int64_t whole_depth = trips_of(contraction.depth);
  // A prime, so that it does not keep to one tap of a window.
  const int64_t squared_every = whole_depth < 48 ? 1 : (whole_depth < 256 ? 5 : 11);
  T* const packed_a = room;
  T* const packed_b = room + kTileRows * kBlockDepth;

  for (int64_t first_step = 0; first_step < whole_depth; first_step += kBlockDepth) {
    const Trips<kBlockDepth> depth(contraction.depth, first_step, &Loop::a, &Loop::b);
    for (int64_t column = 0; column < columns.count; column += kColumns) {
      const auto from = columns_from(columns.one, column);
      const bool dense = is_dense(from);
      at.b.visit([&](auto b) {
        for (int64_t step = 0; step < depth.count; ++step) {
          T* __restrict to = packed_b + column * kBlockDepth + step * kColumns;
          const auto line = b + (at.b_start + depth.other[step]);
          if (dense) {
            for (int64_t i = 0, first = from[0]; i < kColumns; ++i) to[i] = line[first + i];
          } else {
            for (size_t i = 0; i < from.size(); ++i) to[i] = line[from[i]];
          }
        }
      });
    }
    for (int64_t row = 0; row < rows.count; row += kTileRows) {
      const auto tile_rows = std::span(rows.other).subspan(row, std::min(kTileRows, rows.count - row));
      at.a.visit([&](auto a) {
        for (size_t i = 0; i < tile_rows.size(); ++i) {
          const auto line = a + (at.a_start + rows.one[row + i]);
          for (int64_t step = 0; step < depth.count; ++step) packed_a[i * kBlockDepth + step] = line[depth.one[step]];
        }
      });
      for (int64_t column = 0; column < columns.count; column += kColumns) {
        const Tile<T, bytes> tile{tile_rows, columns_from(columns.other, column), dense_results[column]};
        const T* panel = packed_b + column * kBlockDepth;
        tile.template add<false>(packed_a, panel, depth.count, 1, at.c);
        if constexpr (std::is_same_v<T, float>)
          tile.template add<true>(packed_a, panel, depth.count, squared_every, at.squares);
      }
    }
  }
}

template <class T>
void contract_all(const Contraction& contraction, Tensors<T> tensors) {
  constexpr double kWorthSharing = 1e7;  // multiply-adds
  const int64_t rows = trips_of(contraction.rows);
  const int64_t columns = trips_of(contraction.columns);
  const int64_t batch = trips_of(contraction.batch);
  const int64_t row_blocks = (rows + kBlockRows - 1) / kBlockRows;
  const int64_t column_blocks = (columns + kBlockColumns - 1) / kBlockColumns;
  const double work = static_cast<double>(batch * rows * columns) * trips_of(contraction.depth);
#pragma omp parallel for schedule(dynamic) if (work > kWorthSharing && !omp_in_parallel())
  for (int64_t task = 0; task < batch * row_blocks * column_blocks; ++task) {
    // Lanes past a tile's edge compute on what is left here, and are dropped.
    thread_local std::vector<T> room((kTileRows + kBlockColumns) * kBlockDepth);
    const auto start_in = [&](int64_t Loop::* tensor) {
      int64_t offset = 0;
      offsets_of(contraction.batch, tensor, task / (row_blocks * column_blocks), {&offset, 1});
      return contraction.start.*tensor + offset;
    };
    const int64_t c = start_in(&Loop::c);
    const Tensors<T> at{tensors.a,          tensors.b,     start_in(&Loop::a),
                        start_in(&Loop::b), tensors.c + c, tensors.squares != nullptr ? tensors.squares + c : nullptr};
    with_widest_vectors([&, room = room.data()](auto bytes) {
      contract_block<T, bytes>(contraction, at, task % row_blocks * kBlockRows,
                               task / row_blocks % column_blocks * kBlockColumns, room);
    });
  }
}

}  // namespace

int64_t trips_of(const Loops& loops) {
  int64_t trips = 1;
  for (const Loop& loop : loops) trips *= loop.size;
  return trips;
}

[[gnu::noinline]] void offsets_of(const Loops& loops, int64_t Loop::* tensor, int64_t first,
                                  std::span<int64_t> offsets) {
  const auto moves = [](const Loop& loop) { return loop.size > 1; };
  const auto inner = std::find_if(loops.rbegin(), loops.rend(), moves);
  if (inner == loops.rend()) return void(std::ranges::fill(offsets, 0));
  while (!offsets.empty()) {
    int64_t offset = 0;
    int64_t rest = first;
    for (auto loop = inner; loop != loops.rend(); rest /= loop++->size) offset += rest % loop->size * ((*loop).*tensor);
    const int64_t count = std::min(inner->size - first % inner->size, std::ssize(offsets));
    for (int64_t i = 0, stride = (*inner).*tensor; i < count; ++i) offsets[i] = offset + i * stride;
    offsets = offsets.subspan(count);
    first += count;
  }
}

void contract(const Contraction& contraction, const Values& a, const Values& b, float* c, float* squares) {
  contract_all<float>(contraction, {a, b, 0, 0, c, squares});
}

void contract(const Contraction& contraction, const double* a, const double* b, double* c) {
  contract_all<double>(contraction, {{.doubles = a}, {.doubles = b}, 0, 0, c, nullptr});
}

}  // namespace tbench
