// A block of `b`, some panels by some of the depth, stays in the second-level cache while every row of `a` passes by.
// Meanwhile the tiles ask for the next block.
#include "backends/cpu/tiled/product.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "backends/cpu/kernels/row_math.hpp"
#include "base/strided.hpp"

namespace tbench::cpu {
namespace {

constexpr int64_t kMostDepth = 1024;
constexpr int64_t kBlockFloats = 64 << 10;
/// Where `a` has so few floats that it stays in the cache, small blocks get the first of `b` there sooner.
constexpr int64_t kFewFloats = 64 << 10;
constexpr int64_t kSmallBlockFloats = 8 << 10;
/// The last tiles of a block share the fetching of the next, so that it does not wait long in the cache.
constexpr int64_t kFetchingTiles = 16;
/// An `a` whose rows are neighbours is copied in pieces of this size, again for each block. So blocks are kept wide.
constexpr int64_t kCopiedRows = 96;
constexpr int64_t kCopiedDepth = 256;

int64_t parts_of(int64_t whole, int64_t part) { return (whole + part - 1) / part; }

float* aligned_room(int64_t floats, int slot) {
  constexpr size_t kLine = 64;
  void* start = Array::buffer(floats + kLine / sizeof(float), slot);
  size_t bytes = floats * sizeof(float) + kLine;
  return static_cast<float*>(std::align(kLine, floats * sizeof(float), start, bytes));
}

struct Interval {
  int64_t first, end;

  int64_t size() const { return end - first; }
};

class RowCursor {
 public:
  RowCursor(const LeftFactor& factor, int64_t row) : axes_(factor.rows), at_(factor.first) {
    for (size_t axis = 0; row > 0; row /= axes_[axis++].size) {
      position_[axis] = row % axes_[axis].size;
      at_ += position_[axis] * axes_[axis].stride;
    }
  }

  const float* peek() const { return at_; }

  const float* take() {
    const float* row = at_;
    at_ += axes_[0].stride;
    for (size_t axis = 0; ++position_[axis] == axes_[axis].size && axis + 1 < axes_.size(); ++axis) {
      position_[axis] = 0;
      at_ += axes_[axis + 1].stride - axes_[axis].size * axes_[axis].stride;
    }
    return row;
  }

 private:
  std::array<LeftFactor::Axis, 4> axes_;
  std::array<int64_t, 4> position_{};
  const float* at_;
};

/// Some columns of a row-major matrix that are yet to be fetched. Each tile takes a cache line's worth of them.
struct Unfetched {
  const float* first = nullptr;
  int64_t row_stride = 0;
  int64_t columns = 0;

  bool hand_to(Tile& tile) {
    constexpr int64_t kLine = 16;
    if (columns <= 0) return false;
    tile.ahead = reinterpret_cast<const std::byte*>(std::exchange(first, first + kLine));
    tile.ahead_step = row_stride * static_cast<int64_t>(sizeof(float));
    columns -= kLine;
    return true;
  }
};

/// One thread's rectangle of a product.
class Multiplication {
 public:
  Multiplication(const TiledProduct& product, Interval rows, Interval columns)
      : product_(product),
        rows_(rows),
        columns_(columns),
        tile_rows_(columns.size() <= math_.panel_width - math_.lanes ? math_.rows_if_narrow : math_.rows),
        run_length_(product.depth / std::max<int64_t>(product.a.runs.size(), 1)),
        // Packing takes as long as a few tiles' work.
        reads_in_place_(product.b.packed_depth == 0 && product.b.matrix.column_stride == 1 &&
                        columns.size() % math_.lanes == 0 &&
                        (rows.size() <= 2 * math_.rows || product.b.matrix.row_stride <= 2 * math_.panel_width)) {
    constexpr int64_t kStreamsAtOnce = 64;
    const bool streams_rows = reads_in_place_ && product.b.matrix.row_stride > 2 * math_.panel_width;
    const int64_t unit = product.a.runs.empty() ? 4 : run_length_;
    const int64_t most_depth = product.a.step != 1 ? kCopiedDepth : kMostDepth;
    const int64_t blocks = parts_of(product.depth, streams_rows ? kStreamsAtOnce : most_depth);
    block_depth_ = std::min(product.depth, parts_of(parts_of(product.depth, unit), blocks) * unit);
    const bool has_few_rows = rows.size() * block_depth_ <= kFewFloats && product.b.packed_depth > 0;
    const int64_t most_panels =
        std::max<int64_t>((has_few_rows ? kSmallBlockFloats : kBlockFloats) / (block_depth_ * math_.panel_width), 1);
    const int64_t panels = parts_of(columns.size(), math_.panel_width);
    block_width_ = parts_of(panels, parts_of(panels, most_panels)) * math_.panel_width;
  }

  void run() {
    for (int64_t column = columns_.first; column < columns_.end; column += block_width_) {
      for (int64_t step = 0; step < product_.depth; step += block_depth_) {
        width_ = {column, std::min(column + block_width_, columns_.end)};
        depth_ = {step, std::min(step + block_depth_, product_.depth)};
        multiply_block();
      }
    }
  }

 private:
  bool is_last_of_depth() const { return depth_.end == product_.depth; }

  void multiply_block() {
    const LeftFactor& a = product_.a;
    if (product_.b.packed_depth == 0 && !reads_in_place_) {
      packed_ = aligned_room(block_depth_ * block_width_, 0);
      pack_panels(product_.b.matrix.from(depth_.first, width_.first), depth_.size(), width_.size(), packed_);
      unfetched_b_ = next_unpacked_block();
    }
    tiles_left_ = parts_of(rows_.size(), tile_rows_);
    fetching_tiles_ = std::min(tiles_left_, kFetchingTiles);
    const int64_t start = a.step == 1 ? depth_.first : 0;
    tile_.runs =
        a.runs.empty() ? std::span(&start, 1) : a.runs.subspan(start / run_length_, depth_.size() / run_length_);
    tile_.run_length = a.runs.empty() ? depth_.size() : run_length_;
    tile_.accumulates = product_.accumulates || depth_.first > 0;
    tile_.c_stride = product_.c_stride;
    tile_.finish = is_last_of_depth() ? product_.finish : Finish();
    tile_.a_step = 1;
    const int64_t bytes_for_step = parts_of(tile_rows_ * a.rows[0].stride * sizeof(float), depth_.size());
    step_over_next_rows_ = a.step == 1 && bytes_for_step <= 64 ? bytes_for_step : 0;
    if (a.step == 1) return multiply_rows({a, rows_.first}, rows_);
    float* copy = aligned_room(block_depth_ * kCopiedRows, 1);
    for (int64_t row = rows_.first; row < rows_.end; row += kCopiedRows) {
      const int64_t count = std::min(kCopiedRows, rows_.end - row);
      math_.pack({a.first + depth_.first * a.step + row, a.step}, depth_.size(), count, copy);
      tile_.a_step = math_.padded(count);
      const bool has_more = row + count < rows_.end;
      const int64_t next_row = has_more ? row + count : rows_.first;
      const int64_t next_step = has_more ? depth_.first : (is_last_of_depth() ? 0 : depth_.end);
      unfetched_a_ = {a.first + next_step * a.step + next_row, a.step, std::min(kCopiedRows, rows_.end - next_row)};
      multiply_rows({LeftFactor::of({copy, 1}), 0}, {row, row + count});
    }
  }

  void multiply_rows(RowCursor cursor, Interval rows) {
    for (int64_t row = rows.first; row < rows.end; --tiles_left_) {
      const int64_t left = rows.end - row;
      const int count = left >= tile_rows_ ? tile_rows_ : std::max<int64_t>(left & -2, 1);
      for (int place = 0; place < count; ++place) tile_.a[place] = cursor.take();
      for (int64_t column = width_.first; column < width_.end; column += math_.panel_width) {
        tile_.columns = std::min(math_.panel_width, width_.end - column);
        tile_.c = product_.c + row * product_.c_stride + column;
        aim_at_finish(row, column);
        aim_at_panel(column);
        aim_ahead(column, cursor.peek());
        math_.multiply(tile_, count);
      }
      if (is_last_of_depth() && product_.finish.program != nullptr) {
        product_.finish.from(row, width_.first)
            .run_program(product_.c + row * product_.c_stride + width_.first, product_.c_stride, count, width_.size());
      }
      row += count;
    }
  }

  void aim_at_finish(int64_t row, int64_t column) {
    const Finish& whole = product_.finish;
    if (tile_.finish.bias != nullptr) tile_.finish.bias = whole.bias + column;
    if (tile_.finish.addend != nullptr) tile_.finish.addend = whole.addend + row * whole.stride + column;
  }

  void aim_at_panel(int64_t column) {
    const RightFactor& b = product_.b;
    if (b.packed_depth > 0) {
      tile_.b_step = std::min(math_.panel_width, math_.padded(b.packed_columns - column));
      tile_.b = b.matrix.first + column * b.packed_depth + depth_.first * tile_.b_step;
    } else if (reads_in_place_) {
      tile_.b_step = b.matrix.row_stride;
      tile_.b = b.matrix.from(depth_.first, column).first;
    } else {
      tile_.b_step = math_.padded(tile_.columns);
      tile_.b = packed_ + (column - width_.first) * depth_.size();
    }
  }

  /// What takes this panel's place in the next block, if that is packed.
  const float* next_panel(int64_t column) const {
    const RightFactor& b = product_.b;
    if (b.packed_depth == 0) return nullptr;
    if (!is_last_of_depth()) return tile_.b + depth_.size() * tile_.b_step;
    if (column + block_width_ < columns_.end) return b.matrix.first + (column + block_width_) * b.packed_depth;
    if (!b.is_followed) return nullptr;
    return b.matrix.first + (math_.padded(b.packed_columns) + column - width_.first) * b.packed_depth;
  }

  Unfetched next_unpacked_block() const {
    const StridedMatrix& b = product_.b.matrix;
    if (b.column_stride != 1) return {};
    if (!is_last_of_depth()) return {b.from(depth_.end, width_.first).first, b.row_stride, width_.size()};
    return {b.from(0, width_.end).first, b.row_stride, std::min(block_width_, columns_.end - width_.end)};
  }

  void aim_ahead(int64_t column, const float* next_rows) {
    if (unfetched_a_.hand_to(tile_) || (tiles_left_ <= kFetchingTiles && unfetched_b_.hand_to(tile_))) return;
    const float* panel = tiles_left_ > 0 && tiles_left_ <= fetching_tiles_ ? next_panel(column) : nullptr;
    if (panel != nullptr) {
      tile_.ahead_step = static_cast<unsigned>(tile_.b_step * sizeof(float)) / static_cast<unsigned>(fetching_tiles_);
      tile_.ahead = reinterpret_cast<const std::byte*>(panel) +
                    (fetching_tiles_ - tiles_left_) * tile_.ahead_step * depth_.size();
    } else if (reads_in_place_) {
      tile_.ahead = reinterpret_cast<const std::byte*>(tile_.b + 2 * math_.panel_width);
      tile_.ahead_step = tile_.b_step * sizeof(float);
    } else {
      tile_.ahead = reinterpret_cast<const std::byte*>(next_rows + tile_.runs.back());
      tile_.ahead_step = step_over_next_rows_;
      if (step_over_next_rows_ == 0) {  // they lie far apart, so the panels take turns with them
        turn_ = turn_ + 1 < tile_rows_ ? turn_ + 1 : 0;
        tile_.ahead += turn_ * product_.a.rows[0].stride * static_cast<int64_t>(sizeof(float));
        tile_.ahead_step = tile_.a_step == 1 ? sizeof(float) : 0;
      }
    }
  }

  const TileMath& math_ = tile_math();
  const TiledProduct& product_;
  Interval rows_, columns_;
  int tile_rows_;
  int64_t run_length_;
  bool reads_in_place_;
  int64_t block_depth_, block_width_;

  // Of the current block.
  Interval width_{}, depth_{};
  float* packed_ = nullptr;
  int64_t tiles_left_ = 0;
  int64_t fetching_tiles_ = 0;
  int64_t step_over_next_rows_ = 0;  ///< bytes
  int turn_ = 0;
  Unfetched unfetched_a_, unfetched_b_;
  Tile tile_{};
};

/// One row times a wide matrix only streams that matrix, which is fastest row by row. Leaves the last steps of the
/// depth, and the finish, to the tiles.
void start_lone_row(TiledProduct& product, Interval columns) {
  constexpr int64_t kSteps = TileMath::kRowsAtOnce, kFewestColumns = 256;
  const TileMath& math = tile_math();
  const bool streams = product.b.packed_depth == 0 && product.b.matrix.column_stride == 1 &&
                       columns.size() >= kFewestColumns && columns.size() % math.lanes == 0;
  if (product.rows != 1 || product.a.step != 1 || !product.a.runs.empty() || !streams) return;
  for (; product.depth > kSteps; product.depth -= kSteps, product.a.first += kSteps) {
    math.add_rows(product.a.first, product.b.matrix.from(0, columns.first), columns.size(),
                  std::exchange(product.accumulates, true), product.c + columns.first);
    product.b.matrix = product.b.matrix.from(kSteps, 0);
  }
}

/// Into how many rows of rectangles to cut a result, so that the largest takes the least time.
int64_t best_row_parts(int64_t tiles, int64_t panels, int64_t parts) {
  constexpr int64_t kFetchCost = 8;  // of an element of a factor, in multiply-adds of each step
  const TileMath& math = tile_math();
  std::pair<int64_t, int64_t> best{INT64_MAX, 1};
  for (int64_t row_parts = 1; row_parts <= parts; ++row_parts) {
    const int64_t rows = parts_of(tiles, row_parts) * math.rows;
    const int64_t columns = parts_of(panels, parts / row_parts) * math.panel_width;
    best = std::min(best, {rows * columns + kFetchCost * (rows + columns), row_parts});
  }
  return best.second;
}

TiledProduct member_of(TiledProduct product, const ProductBatch& batch, int64_t index) {
  if (index == 0) return product;
  const int64_t start = offset_of(index, batch.shape, batch.c);
  product.a.first += offset_of(index, batch.shape, batch.a);
  product.b.matrix.first += offset_of(index, batch.shape, batch.b);
  product.c += start;
  product.finish = batch.is_side_by_side ? product.finish.from(0, start) : product.finish.from(index * product.rows, 0);
  return product;
}

}  // namespace

void pack_panels(const StridedMatrix& matrix, int64_t depth, int64_t columns, float* to) {
  const TileMath& math = tile_math();
  // Rows are read across several panels at once, so that memory is read in longer stretches.
  const int64_t rows_at_once = matrix.column_stride == 1 ? 8 : depth;
  for (int64_t row = 0; row < depth; row += rows_at_once) {
    for (int64_t column = 0; column < columns; column += math.panel_width) {
      const int64_t width = std::min(math.panel_width, columns - column);
      math.pack(matrix.from(row, column), std::min(rows_at_once, depth - row), width,
                to + column * depth + row * math.padded(width));
    }
  }
}

Kernel scaled_panels_kernel(const float* panels, int64_t depth, int64_t columns, const float* factors, int64_t count,
                            float* to) {
  const int64_t size = packed_size(depth, columns);
  const auto scale = [=, &math = tile_math(), &rows = row_math()](int /*part*/, int64_t first, int64_t end) {
    for (int64_t copy = first; copy < end; ++copy) {
      for (int64_t column = 0, at = 0; column < columns; column += math.panel_width) {
        const int64_t width = math.padded(std::min(math.panel_width, columns - column));
        for (int64_t step = 0; step < depth; ++step, at += width)
          rows.scale(panels + at, factors[copy * depth + step], to + copy * size + at, width);
      }
    }
  };
  return std::bind_front(share_out, std::min<int64_t>(count, team_size()), count, std::function(scale));
}

void multiply(const TiledProduct& product) { Multiplication(product, {0, product.rows}, {0, product.columns}).run(); }

int parts_for_products(double multiply_adds) {
  constexpr double kWorthAThread = 100'000;
  return static_cast<int>(std::clamp<double>(multiply_adds / kWorthAThread, 1, team_size()));
}

void multiply_together(const TiledProduct& product, const ProductBatch& batch) {
  const TileMath& math = tile_math();
  const int64_t members = element_count(batch.shape);
  // With few rows, the time is that of reading `b`.
  const int64_t parts = parts_for_products(static_cast<double>(members * std::max<int64_t>(product.rows, math.rows)) *
                                           static_cast<double>(product.columns * product.depth));
  const int64_t tiles = parts_of(product.rows, math.rows);
  const int64_t panels = parts_of(product.columns, math.panel_width);
  // Threads that work side by side on the same rows would share cache lines.
  const bool splits_batch = !batch.is_side_by_side && (members % parts == 0 || members >= 4 * parts);
  const int64_t row_parts = splits_batch ? 1 : best_row_parts(tiles, panels, parts);
  const int64_t column_parts = splits_batch ? 1 : parts / row_parts;
  const auto share = [&](int64_t part) {
    const auto piece = [](int64_t index, int64_t pieces, int64_t units, int64_t unit, int64_t size) {
      return Interval{std::min(units * index / pieces * unit, size),
                      std::min(units * (index + 1) / pieces * unit, size)};
    };
    const int64_t place = splits_batch ? 0 : part;
    const Interval rows = piece(place / column_parts, row_parts, tiles, math.rows, product.rows);
    const Interval columns = piece(place % column_parts, column_parts, panels, math.panel_width, product.columns);
    const Interval own = splits_batch ? piece(part, parts, members, 1, members) : Interval{0, members};
    for (int64_t index = own.first; index < own.end && rows.size() > 0 && columns.size() > 0; ++index) {
      TiledProduct member = member_of(product, batch, index);
      start_lone_row(member, columns);
      Multiplication(member, rows, columns).run();
    }
  };
  share_out(static_cast<int>(parts), parts, [&share](int part, int64_t, int64_t) { share(part); });
}

}  // namespace tbench::cpu
