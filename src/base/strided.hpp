#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/shape.hpp"

namespace tbench {

/// Calls `visit(first, second)` for each element of `shape`, in row-major order, with its offsets under two sets of
/// strides. A stride may be 0.
template <class Visit>
void for_each_offset(const Shape& shape, const Shape& first_strides, const Shape& second_strides, Visit visit) {
  const size_t last = shape.size() - 1;
  const int64_t length = shape[last];
  const int64_t first_step = first_strides[last];
  const int64_t second_step = second_strides[last];
  Shape position(shape.size(), 0);
  int64_t first = 0;
  int64_t second = 0;
  for (int64_t rows = element_count(shape) / length; rows > 0; --rows) {
    for (int64_t i = 0; i < length; ++i) visit(first + i * first_step, second + i * second_step);
    for (size_t axis = last; axis-- > 0;) {
      first += first_strides[axis];
      second += second_strides[axis];
      if (++position[axis] < shape[axis]) break;
      position[axis] = 0;
      first -= shape[axis] * first_strides[axis];
      second -= shape[axis] * second_strides[axis];
    }
  }
}

/// The offset under `strides` of the element whose row-major index in `shape` is `index`.
int64_t offset_of(int64_t index, const Shape& shape, const Shape& strides);

/// Row-major strides of `shape`, with 0 on each axis of size 1, so that a larger shape repeats it.
Shape broadcast_strides(const Shape& shape);

}  // namespace tbench
