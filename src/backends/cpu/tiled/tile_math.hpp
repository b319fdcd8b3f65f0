#pragma once

// The innermost loops of products in f32, for the instruction set in use.

#include <array>
#include <cstddef>
#include <span>

#include "backends/cpu/tiled/finish.hpp"

namespace tbench::cpu {

/// A few rows of `a` by one panel of `b`. Its sums stay in registers.
struct Tile {
  static constexpr int kMostRows = 8;

  std::array<const float*, kMostRows> a;
  /// The depth is some runs of `run_length` elements, which start at these offsets in a row and lie `a_step` apart.
  std::span<const int64_t> runs;
  int64_t run_length, a_step;
  const float* b;  ///< read in whole vectors
  int64_t b_step;
  float* c;
  int64_t c_stride, columns;
  /// Whether the sums start from `c`, or else from the bias.
  bool accumulates;
  Finish finish;  ///< apart from its program
  /// Each step of the depth asks for one cache line from here on, for a later tile.
  const std::byte* ahead;
  int64_t ahead_step;
};

/// Elements that lie at any strides.
struct StridedMatrix {
  const float* first = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 1;

  StridedMatrix from(int64_t row, int64_t column) const {
    return {first + row * row_stride + column * column_stride, row_stride, column_stride};
  }
};

struct TileMath {
  static constexpr int kRowsAtOnce = 8;

  int64_t lanes, panel_width;
  /// The most rows of a tile that is as wide as a panel, and of any narrower one.
  int rows, rows_if_narrow;
  /// `rows` is 1 or even.
  void (*multiply)(const Tile& tile, int rows);
  /// Copies a matrix, one of whose strides is 1, into rows that are padded with zeros to whole vectors.
  void (*pack)(const StridedMatrix& from, int64_t rows, int64_t columns, float* to);
  /// c [+]= the sum of `kRowsAtOnce` rows, each times its factor. `columns` is a multiple of `lanes`.
  void (*add_rows)(const float* factors, const StridedMatrix& rows, int64_t columns, bool accumulates, float* c);

  int64_t padded(int64_t columns) const { return (columns + lanes - 1) & -lanes; }
};

const TileMath& tile_math();

}  // namespace tbench::cpu
