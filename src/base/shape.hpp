#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tbench {

/// Sizes or strides, outermost first. A scalar has the shape {1}.
using Shape = std::vector<int64_t>;

/// Throws a UsageError past 2^56, which leaves room to count bytes in 64 bits.
int64_t element_count(std::span<const int64_t> shape);

/// Such as "8x64x56x56".
std::string shape_text(std::span<const int64_t> shape);

/// Strides count elements.
Shape row_major_strides(const Shape& shape);
/// The strides of an N x C x ... shape that is stored with its channels last, as in NHWC.
Shape channels_last_strides(const Shape& shape);

/// With axes of size 1 in front.
Shape with_rank(Shape shape, size_t rank);
/// By NumPy's rule; nothing where the two don't fit.
std::optional<Shape> broadcast_shape(const Shape& one, const Shape& other);

/// A shape seen as outer x length x inner around one axis.
struct AxisSplit {
  int64_t outer;
  int64_t length;
  int64_t inner;
};
AxisSplit split_at(const Shape& shape, int64_t axis);

}  // namespace tbench
