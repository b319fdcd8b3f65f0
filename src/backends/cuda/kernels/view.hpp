#pragma once

#include <cstdint>
#include <optional>

#include "base/dtype.hpp"
#include "base/shape.hpp"

namespace tbench::cuda {

/// A block of the arena.
using BufferId = int;
constexpr BufferId kNoBuffer = -1;

/// Buffers start on, and are padded to, a multiple of this many bytes, as cuBLASLt assumes.
constexpr int64_t kAlignment = 256;

/// A tensor within a buffer. Strides and the offset count elements.
struct View {
  BufferId buffer = kNoBuffer;
  DType dtype = DType::f32;
  Shape shape;
  Shape strides;
  int64_t offset = 0;
};

inline BufferId block_of(const View& view) { return view.buffer; }

/// Axes of size 1 don't count.
bool has_strides(const View& view, const Shape& strides);
/// The elements from the start of its buffer to its own last.
int64_t extent_of(const View& view);
/// Strides without gaps for `shape`, with the axes in the order in which `model` stores them.
Shape strides_like(const Shape& shape, const View& model);

/// The same elements in the same row-major order; nothing where strides cannot express that.
std::optional<View> reshaped(const View& view, const Shape& shape);
/// Repeats each axis of size 1.
View expanded(View view, const Shape& shape);
View permuted(const View& view, const Shape& axes);
View sliced(View view, int64_t axis, int64_t start, int64_t length);
/// A vector laid along `axis` of `shape`, and repeated along the other axes.
View along(const View& vector, const Shape& shape, int64_t axis);

/// `shape` with 1 on `axis`, or on all other axes.
Shape without_axis(Shape shape, int64_t axis);
Shape only_axis(const Shape& shape, int64_t axis);

}  // namespace tbench::cuda
