#include "base/strided.hpp"

namespace tbench {

int64_t offset_of(int64_t index, const Shape& shape, const Shape& strides) {
  int64_t offset = 0;
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) offset += index % shape[axis] * strides[axis];
  return offset;
}

Shape broadcast_strides(const Shape& shape) {
  Shape strides = row_major_strides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  return strides;
}

}  // namespace tbench
