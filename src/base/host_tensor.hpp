#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/dtype.hpp"
#include "base/shape.hpp"

namespace tbench {

/// A tensor's elements in their own type, row-major. Copies share the memory, which may be a mapped file.
class HostTensor {
 public:
  HostTensor() = default;
  /// New memory, for the caller to fill before it hands the tensor on.
  HostTensor(DType dtype, Shape shape);
  /// Rounds each value to `dtype`.
  HostTensor(DType dtype, Shape shape, std::span<const float> values);
  /// Memory that `owner` keeps alive, and that is never written.
  HostTensor(DType dtype, Shape shape, const void* data, const std::shared_ptr<void>& owner);

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int64_t elements() const { return elements_; }
  std::span<std::byte> bytes() const { return {data_.get(), static_cast<size_t>(elements_ * size_of(dtype_))}; }

  /// Exact, for integers too.
  double operator[](int64_t index) const { return traits_of(dtype_).load(address_of(index)); }
  void set(int64_t index, double value) { traits_of(dtype_).store(value, address_of(index)); }

  void read(int64_t first, std::span<float> values) const { traits_of(dtype_).to_floats(address_of(first), values); }
  void write(int64_t first, std::span<const float> values) { traits_of(dtype_).from_floats(values, address_of(first)); }
  /// A copy at four bytes an element, so not for large weights.
  std::vector<float> floats() const;

 private:
  std::byte* address_of(int64_t index) const { return data_.get() + index * size_of(dtype_); }

  DType dtype_ = DType::f32;
  Shape shape_;
  int64_t elements_ = 0;
  std::shared_ptr<std::byte[]> data_;
};

/// Copy between a tensor and memory in which it lies by `strides`. When loading, a stride may be 0.
void store_strided(const HostTensor& tensor, const Shape& strides, void* memory);
HostTensor load_strided(const void* memory, DType dtype, const Shape& shape, const Shape& strides);

}  // namespace tbench
