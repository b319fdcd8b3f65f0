#pragma once

// c = a * b in f32, in tiles. Convolutions, Winograd's algorithm and attention are all made of it.

#include <array>
#include <span>

#include "backends/cpu/kernels/array.hpp"
#include "backends/cpu/tiled/tile_math.hpp"
#include "base/shape.hpp"

namespace tbench::cpu {

/// rows x depth. For a convolution a row is a place of the window, and a run is some of its taps.
struct LeftFactor {
  struct Axis {
    int64_t size = INT64_MAX;
    int64_t stride = 0;
  };

  const float* first = nullptr;
  /// Nested loops over the rows, innermost first.
  std::array<Axis, 4> rows;
  /// Along the depth. Where it is not 1, the rows are neighbours.
  int64_t step = 1;
  /// Where equal parts of the depth start in a row; empty for one part.
  std::span<const int64_t> runs;

  static LeftFactor of(const StridedMatrix& matrix) {
    return {matrix.first, {Axis{.stride = matrix.row_stride}}, matrix.column_stride};
  }
};

/// depth x columns
struct RightFactor {
  StridedMatrix matrix;
  /// If these are set, `matrix.first` is what `pack_panels` made of so large a matrix. A product may use less of it.
  int64_t packed_depth = 0;
  int64_t packed_columns = 0;
  /// Whether the next product's factor follows in memory, which is then worth fetching early.
  bool is_followed = false;
};

struct TiledProduct {
  int64_t rows, columns, depth;
  LeftFactor a;
  RightFactor b;
  float* c = nullptr;
  int64_t c_stride = columns;
  bool accumulates = false;
  Finish finish;
};

/// In floats.
inline int64_t packed_size(int64_t depth, int64_t columns) { return depth * tile_math().padded(columns); }

/// Stores a matrix as panels of columns, one after the other, each with all of its rows.
void pack_panels(const StridedMatrix& matrix, int64_t depth, int64_t columns, float* to);

/// Makes a copy of such panels for each of the `count` rows of `factors`, which has a factor for each step of the
/// depth.
Kernel scaled_panels_kernel(const float* panels, int64_t depth, int64_t columns, const float* factors, int64_t count,
                            float* to);

/// In the calling thread.
void multiply(const TiledProduct& product);

/// Products that differ only in where they start. The strides are for each axis of `shape`.
struct ProductBatch {
  Shape shape{1}, a{0}, b{0}, c{0};
  /// Whether they lie side by side in the rows of one result, or else below one another.
  bool is_side_by_side = false;
};

/// In the team.
void multiply_together(const TiledProduct& product, const ProductBatch& batch);

/// How many threads so many multiply-adds are worth.
int parts_for_products(double multiply_adds);

}  // namespace tbench::cpu
