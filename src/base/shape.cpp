#include "base/shape.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"

namespace tbench {

int64_t element_count(std::span<const int64_t> shape) {
  constexpr int64_t kLimit = int64_t{1} << 56;
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (__builtin_mul_overflow(count, size, &count) || count > kLimit) {
      throw UsageError("a tensor of {} has more than 2^56 elements; use smaller sizes", shape_text(shape));
    }
  }
  return count;
}

std::string shape_text(std::span<const int64_t> shape) { return fmt::format("{}", fmt::join(shape, "x")); }

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Shape channels_last_strides(const Shape& shape) {
  Shape stored = shape;
  std::rotate(stored.begin() + 1, stored.begin() + 2, stored.end());
  Shape strides = row_major_strides(stored);
  std::rotate(strides.begin() + 1, strides.end() - 1, strides.end());
  return strides;
}

Shape with_rank(Shape shape, size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

std::optional<Shape> broadcast_shape(const Shape& one, const Shape& other) {
  const size_t rank = std::max(one.size(), other.size());
  Shape both = with_rank(one, rank);
  const Shape second = with_rank(other, rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (both[axis] == 1) both[axis] = second[axis];
    if (second[axis] != both[axis] && second[axis] != 1) return std::nullopt;
  }
  return both;
}

AxisSplit split_at(const Shape& shape, int64_t axis) {
  const std::span sizes(shape);
  return {element_count(sizes.first(axis)), shape.at(axis), element_count(sizes.subspan(axis + 1))};
}

}  // namespace tbench
