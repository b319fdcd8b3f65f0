#pragma once

// The loops of a kernel, and how threads share them.

#include <string>
#include <vector>

#include "backends/cuda/kernels/computation.hpp"

namespace tbench::cuda {

struct Axis {
  int64_t size;
  bool in_row;
  Shape strides;  ///< of each operand
};

/// The axes of views of one shape, innermost first as `operands[0]` stores them, merged where all views allow.
std::vector<Axis> merged_axes(const std::vector<View>& operands, const Shape& rows);

/// Code for an operand's offset at the flat index `counter` over `axes`: a chain of " + term".
std::string offset_terms(const std::vector<Axis>& axes, size_t operand, const std::string& counter);

struct Nest {
  /// Every view of the computation, expanded to its shape. The first is a full-sized one, and sets the order.
  std::vector<View> operands;
  /// The axes that tell rows apart, and those within a row. The innermost axis of all counts vectors.
  std::vector<Axis> across, within;
  int vector = 1;
  /// Whether a vector is part of one row; else it has an element of each of several rows.
  bool vector_in_row = false;
  Shape vector_strides;  ///< of each operand, between a vector's elements
  int64_t rows = 1;
  int64_t steps = 1;  ///< of a row

  int lanes = 1;       ///< threads of a block that share a row
  int64_t splits = 1;  ///< blocks that share a row

  int rows_in_block() const { return kBlockSize / lanes; }
  int64_t row_blocks() const { return divide_up(rows, rows_in_block()); }
  size_t operand(const View& view) const;
};

Nest nest_of(const Computation& computation, int multiprocessors, bool may_split);

}  // namespace tbench::cuda
