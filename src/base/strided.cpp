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

void store_strided(std::span<const float> values, const Shape& shape, DType dtype, const Shape& strides, void* memory) {
  const Shape row_major = row_major_strides(shape);
  if (strides == row_major) return pack(dtype, values, memory);
  std::vector<float> ordered(values.size());
  for_each_offset(shape, row_major, strides, [&](int64_t from, int64_t to) { ordered[to] = values[from]; });
  pack(dtype, ordered, memory);
}

std::vector<float> load_strided(const void* memory, const Shape& shape, DType dtype, const Shape& strides) {
  std::vector<float> stored(element_count(shape));
  unpack(dtype, memory, stored);
  const Shape row_major = row_major_strides(shape);
  if (strides == row_major) return stored;
  std::vector<float> values(stored.size());
  for_each_offset(shape, row_major, strides, [&](int64_t to, int64_t from) { values[to] = stored[from]; });
  return values;
}

}  // namespace tbench
