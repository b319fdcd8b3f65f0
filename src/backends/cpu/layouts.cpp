#include "backends/cpu/layouts.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "backends/cpu/isa.hpp"
#include "base/error.hpp"

namespace tbench::cpu {
namespace {

void reorder(DType dtype, const Desc& from, const void* source, const Desc& to, void* destination) {
  dnnl::memory from_memory(layout_to_copy(from, dtype), engine(), const_cast<void*>(source));
  dnnl::memory to_memory(layout_to_copy(to, dtype), engine(), destination);
  dnnl::reorder(from_memory, to_memory).execute(stream(), from_memory, to_memory);
}

Desc row_major_twin(const Desc& layout) {
  return {layout.get_dims(), layout.get_data_type(), row_major_strides(layout.get_dims())};
}

}  // namespace

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

const dnnl::stream& stream() {
  static const dnnl::stream in_order(engine());
  return in_order;
}

dnnl::memory::data_type data_type(DType dtype) {
  using Type = dnnl::memory::data_type;
  switch (dtype) {
    case DType::f32:
    case DType::tf32:
      return Type::f32;
    case DType::bf16:
      return Type::bf16;
    case DType::f16:
      return Type::f16;
    case DType::f8:
      throw Unsupported("the CPU has no fp8 kernels; use `device: cuda`, or int8");
    case DType::i8:
      return Type::s8;
    case DType::i32:
    case DType::u32:
      return Type::s32;
    case DType::i16:
    case DType::u16:
      return Type::f16;  // only for its size: oneDNN never computes on these
    case DType::i64:
      return Type::f64;  // likewise
    case DType::u8:
    case DType::boolean:
      return Type::u8;
  }
  throw Error("oneDNN has no type for {}", name_of(dtype));
}

Desc strided_layout(const Tensor& tensor, const Shape& strides) {
  return {tensor.shape, data_type(tensor.dtype), strides};
}

Desc row_major_layout(const Tensor& tensor) { return strided_layout(tensor, row_major_strides(tensor.shape)); }

Desc channels_last_layout(const Tensor& tensor) { return strided_layout(tensor, channels_last_strides(tensor.shape)); }

Shape image_order(size_t rank, bool channels_last) {
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (channels_last) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Desc any_layout(const Tensor& tensor) { return {tensor.shape, data_type(tensor.dtype), dnnl::memory::format_tag::any}; }

Desc blocked_layout(const Tensor& tensor, int width) {
  using enum dnnl::memory::format_tag;
  const auto tags = width == 8 ? std::array{nCw8c, nChw8c, nCdhw8c} : std::array{nCw16c, nChw16c, nCdhw16c};
  return {tensor.shape, data_type(tensor.dtype), tags.at(tensor.shape.size() - 3)};
}

Desc ordered_layout(const Tensor& tensor, const Shape& order) {
  Shape strides(order.size());
  int64_t stride = 1;
  for (size_t place = order.size(); place-- > 0;) {
    strides[order[place]] = stride;
    stride *= tensor.shape[order[place]];
  }
  return strided_layout(tensor, strides);
}

Desc layout_like(const Desc& model, const Tensor& tensor) {
  if (model.get_data_type() == data_type(tensor.dtype)) return model;
  const Shape dims = model.get_dims();
  if (!is_blocked(model)) return {dims, data_type(tensor.dtype), model.get_strides()};
  // oneDNN cannot change a blocked layout's type, so look for the tag that names it.
  for (int tag = dnnl_a; tag < dnnl_format_tag_last; ++tag) {
    const auto candidate = static_cast<dnnl::memory::format_tag>(tag);
    const Desc tagged(dims, model.get_data_type(), candidate, true);  // null for a tag of another rank
    if (tagged && tagged == model) return {dims, data_type(tensor.dtype), candidate};
  }
  throw dnnl::error(dnnl_unimplemented, "a layout has no name");
}

Desc layout_to_copy(const Desc& layout, DType dtype) {
  const int bytes = size_of(dtype);
  const bool is_bytes = layout.get_data_type() == dnnl::memory::data_type::u8;
  const bool copies_well = is_bytes || bytes == 1 || (is_float(dtype) && onednn_has_code_for(dtype));
  // Only oneDNN's own kernels ask for blocked layouts, so the other types have none.
  if (copies_well || layout.get_ndims() == DNNL_MAX_NDIMS) return layout;
  Shape dims = layout.get_dims();
  Shape strides = layout.get_strides();
  for (int64_t& stride : strides) stride *= bytes;
  dims.push_back(bytes);
  strides.push_back(1);
  return {dims, dnnl::memory::data_type::u8, strides};
}

Shape axis_order(const Desc& layout) {
  const Shape strides = layout.get_strides();
  Shape order(strides.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int64_t axis) { return strides[axis]; });
  return order;
}

void store_values(const HostTensor& values, const Desc& layout, void* memory) {
  const Desc row_major = row_major_twin(layout);
  if (layout == row_major) return void(std::memcpy(memory, values.bytes().data(), values.bytes().size()));
  reorder(values.dtype(), row_major, values.bytes().data(), layout, memory);
}

HostTensor load_values(void* memory, const Tensor& tensor, const Desc& layout) {
  const Desc row_major = row_major_twin(layout);
  if (layout == row_major) return load_strided(memory, tensor.dtype, tensor.shape, row_major_strides(tensor.shape));
  HostTensor values(tensor.dtype, tensor.shape);
  reorder(tensor.dtype, layout, memory, row_major, values.bytes().data());
  return values;
}

}  // namespace tbench::cpu
