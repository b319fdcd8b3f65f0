#include "base/host_tensor.hpp"

#include <cstring>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/strided.hpp"
#include "base/word.hpp"

namespace tbench {
namespace {

void copy_elements(DType dtype, const Shape& shape, const void* from, const Shape& from_strides, void* to,
                   const Shape& to_strides) {
  const int bytes = size_of(dtype);
  if (from_strides == to_strides) return void(std::memcpy(to, from, element_count(shape) * bytes));
  with_word_of(bytes, [&]<class Word>(Word) {
    for_each_offset(shape, from_strides, to_strides, [=](int64_t source, int64_t target) {
      static_cast<Word*>(to)[target] = static_cast<const Word*>(from)[source];
    });
  });
}

}  // namespace

HostTensor::HostTensor(DType dtype, Shape shape)
    : dtype_(dtype),
      shape_(std::move(shape)),
      elements_(element_count(shape_)),
      data_(untouched_bytes(elements_ * size_of(dtype))) {}

HostTensor::HostTensor(DType dtype, Shape shape, std::span<const float> values) : HostTensor(dtype, std::move(shape)) {
  if (std::ssize(values) != elements_) throw Error("{} values do not fill {}", values.size(), shape_text(shape_));
  write(0, values);
}

HostTensor::HostTensor(DType dtype, Shape shape, const void* data, const std::shared_ptr<void>& owner)
    : dtype_(dtype),
      shape_(std::move(shape)),
      elements_(element_count(shape_)),
      data_(owner, static_cast<std::byte*>(const_cast<void*>(data))) {}

std::vector<float> HostTensor::floats() const {
  std::vector<float> values(elements_);
  read(0, values);
  return values;
}

void store_strided(const HostTensor& tensor, const Shape& strides, void* memory) {
  copy_elements(tensor.dtype(), tensor.shape(), tensor.bytes().data(), row_major_strides(tensor.shape()), memory,
                strides);
}

HostTensor load_strided(const void* memory, DType dtype, const Shape& shape, const Shape& strides) {
  HostTensor tensor(dtype, shape);
  copy_elements(dtype, shape, memory, strides, tensor.bytes().data(), row_major_strides(shape));
  return tensor;
}

}  // namespace tbench
