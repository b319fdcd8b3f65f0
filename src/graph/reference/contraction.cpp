#include "graph/reference/contraction.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "base/parallel.hpp"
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

/// A block of the result, and the steps of the depth that are added to it.
struct Share {
  Trips<kBlockRows> rows;
  Trips<kBlockColumns> columns;
  int64_t first_step, end_step;
};

template <class T, size_t bytes>
void contract_block(const Contraction& contraction, Tensors<T> at, const Share& share, T* room) {
  constexpr int64_t kColumns = Tile<T, bytes>::kColumns;
  const auto& rows = share.rows;
  const auto& columns = share.columns;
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

  for (int64_t first_step = share.first_step; first_step < share.end_step; first_step += kBlockDepth) {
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
void add_share(const Contraction& contraction, Tensors<T> at, const Share& share) {
  // Lanes past a tile's edge compute on what is left here, and are dropped.
  thread_local std::vector<T> room((kTileRows + kBlockColumns) * kBlockDepth);
  with_widest_vectors([&, room = room.data()](auto bytes) { contract_block<T, bytes>(contraction, at, share, room); });
}

/// For a block whose depth several threads share: each adds up its steps by itself first.
template <class T>
void add_share_apart(const Contraction& contraction, Tensors<T> at, const Share& share) {
  Share own = share;
  for (int64_t row = 0; row < own.rows.count; ++row) own.rows.other[row] = row * own.columns.count;
  std::iota(own.columns.other.begin(), own.columns.other.end(), 0);
  std::vector<T> sums(own.rows.count * own.columns.count);
  std::vector<T> squares(at.squares != nullptr ? sums.size() : 0);
  add_share<T>(contraction, {at.a, at.b, at.a_start, at.b_start, sums.data(), squares.data()}, own);
#pragma omp critical(contraction)
  for (int64_t row = 0; row < own.rows.count; ++row) {
    for (int64_t column = 0; column < own.columns.count; ++column) {
      const int64_t to = share.rows.other[row] + share.columns.other[column];
      at.c[to] += sums[own.rows.other[row] + column];
      if (!squares.empty()) at.squares[to] += squares[own.rows.other[row] + column];
    }
  }
}

template <class T>
void contract_all(const Contraction& contraction, Tensors<T> tensors) {
  constexpr double kLeastShared = 1e7;  // multiply-adds
  constexpr int64_t kTasksForThread = 4;
  constexpr int64_t kLeastBlocksInPiece = 4;
  const auto blocks_of = [](int64_t size, int64_t block) { return (size + block - 1) / block; };
  const int64_t rows = trips_of(contraction.rows);
  const int64_t columns = trips_of(contraction.columns);
  const int64_t depth = trips_of(contraction.depth);
  const int64_t row_blocks = blocks_of(rows, kBlockRows);
  const int64_t column_blocks = blocks_of(columns, kBlockColumns);
  const int64_t depth_blocks = blocks_of(depth, kBlockDepth);
  const int64_t blocks = trips_of(contraction.batch) * row_blocks * column_blocks;
  const bool is_shared =
      team_size() > 1 && static_cast<double>(trips_of(contraction.batch) * rows * columns) * depth > kLeastShared;
  // A weight's gradient has few blocks and a great depth, which is then cut into pieces.
  const int64_t pieces = is_shared ? std::max<int64_t>(1, std::min(blocks_of(kTasksForThread * team_size(), blocks),
                                                                   depth_blocks / kLeastBlocksInPiece))
                                   : 1;
#pragma omp parallel for schedule(runtime) if (is_shared)
  for (int64_t task = 0; task < blocks * pieces; ++task) {
    const int64_t block = task / pieces;
    const int64_t piece = task % pieces;
    const auto start_in = [&, item = block / (row_blocks * column_blocks)](int64_t Loop::* tensor) {
      int64_t offset = 0;
      offsets_of(contraction.batch, tensor, item, {&offset, 1});
      return contraction.start.*tensor + offset;
    };
    const int64_t c = start_in(&Loop::c);
    const Tensors<T> at{tensors.a,          tensors.b,     start_in(&Loop::a),
                        start_in(&Loop::b), tensors.c + c, tensors.squares != nullptr ? tensors.squares + c : nullptr};
    const Share share{{contraction.rows, block % row_blocks * kBlockRows, &Loop::a, &Loop::c},
                      {contraction.columns, block / row_blocks % column_blocks * kBlockColumns, &Loop::b, &Loop::c},
                      depth_blocks * piece / pieces * kBlockDepth,
                      depth_blocks * (piece + 1) / pieces * kBlockDepth};
    (pieces == 1 ? add_share<T> : add_share_apart<T>)(contraction, at, share);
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
