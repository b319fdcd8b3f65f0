#include "backends/cuda/kernels/view.hpp"

#include <utility>

namespace tbench::cuda {

bool has_strides(const View& view, const Shape& strides) {
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != strides[axis]) return false;
  }
  return true;
}

int64_t extent_of(const View& view) {
  int64_t last = view.offset;
  for (size_t axis = 0; axis < view.shape.size(); ++axis) last += (view.shape[axis] - 1) * view.strides[axis];
  return last + 1;
}

Shape strides_like(const Shape& shape, const View& model) {
  Shape strides(shape.size(), 1);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    for (size_t other = 0; other < shape.size(); ++other) {
      const bool lies_within = std::pair(model.strides[other], axis) < std::pair(model.strides[axis], other);
      if (lies_within) strides[axis] *= shape[other];
    }
  }
  return strides;
}

std::optional<View> reshaped(const View& view, const Shape& shape) {
  View result{view.buffer, view.dtype, shape, Shape(shape.size()), view.offset};
  // Old axes are gathered into a run of evenly spaced elements until the next new axis can be cut from it.
  size_t old_axis = view.shape.size();
  int64_t run = 1;
  int64_t spacing = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    while (run % shape[axis] != 0) {
      if (view.shape.at(--old_axis) == 1) continue;
      if (run == 1) spacing = view.strides[old_axis];
      if (view.strides[old_axis] != spacing * run) return std::nullopt;
      run *= view.shape[old_axis];
    }
    result.strides[axis] = spacing;
    spacing *= shape[axis];
    run /= shape[axis];
  }
  return result;
}

View expanded(View view, const Shape& shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (view.shape.at(axis) == 1) view.strides[axis] = 0;
  }
  view.shape = shape;
  return view;
}

View permuted(const View& view, const Shape& axes) {
  View result = view;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    result.shape[axis] = view.shape[axes[axis]];
    result.strides[axis] = view.strides[axes[axis]];
  }
  return result;
}

View sliced(View view, int64_t axis, int64_t start, int64_t length) {
  view.offset += start * view.strides[axis];
  view.shape[axis] = length;
  return view;
}

View along(const View& vector, const Shape& shape, int64_t axis) {
  View result{vector.buffer, vector.dtype, shape, Shape(shape.size(), 0), vector.offset};
  result.strides[axis] = 1;
  return result;
}

Shape without_axis(Shape shape, int64_t axis) {
  shape[axis] = 1;
  return shape;
}

Shape only_axis(const Shape& shape, int64_t axis) {
  Shape kept(shape.size(), 1);
  kept[axis] = shape[axis];
  return kept;
}

}  // namespace tbench::cuda
