#include "backends/cpu/layouts.hpp"

#include <algorithm>
#include <numeric>

#include "backends/cpu/isa.hpp"

namespace tbench::cpu {
namespace {

void reorder(const Desc& from, const void* source, const Desc& to, void* destination) {
  dnnl::memory from_memory(layout_to_copy(from), engine(), const_cast<void*>(source));
  dnnl::memory to_memory(layout_to_copy(to), engine(), destination);
  dnnl::reorder(from_memory, to_memory).execute(stream(), from_memory, to_memory);
}

Desc row_major_twin(const Desc& layout) {
  return {layout.get_dims(), layout.get_data_type(), row_major_strides(layout.get_dims())};
}

bool is_stored_as_float(const Tensor& tensor) { return data_type(tensor.dtype) == dnnl::memory::data_type::f32; }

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
  if (is_half(dtype)) return dtype == DType::bf16 ? Type::bf16 : Type::f16;
  return dtype == DType::i32 ? Type::s32 : Type::f32;
}

Desc strided_layout(const Tensor& tensor, const Shape& strides) {
  return {tensor.shape, data_type(tensor.dtype), strides};
}

Desc row_major_layout(const Tensor& tensor) { return strided_layout(tensor, row_major_strides(tensor.shape)); }

Desc any_layout(const Tensor& tensor) { return {tensor.shape, data_type(tensor.dtype), dnnl::memory::format_tag::any}; }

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

Desc layout_to_copy(const Desc& layout) {
  const auto lacks_code = [&](DType dtype) {
    return layout.get_data_type() == data_type(dtype) && !onednn_has_code_for(dtype);
  };
  // Only oneDNN's own kernels ask for blocked layouts, so these types have none.
  if ((!lacks_code(DType::bf16) && !lacks_code(DType::f16)) || layout.get_ndims() == DNNL_MAX_NDIMS) return layout;
  Shape dims = layout.get_dims();
  Shape strides = layout.get_strides();
  for (int64_t& stride : strides) stride *= 2;
  dims.push_back(2);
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

void store_values(std::span<const float> values, const Tensor& tensor, const Desc& layout, void* memory) {
  const Desc row_major = row_major_twin(layout);
  if (layout == row_major) return pack(tensor.dtype, values, memory);
  if (is_stored_as_float(tensor)) return reorder(row_major, values.data(), layout, memory);
  std::vector<std::byte> packed(tensor.bytes());
  pack(tensor.dtype, values, packed.data());
  reorder(row_major, packed.data(), layout, memory);
}

std::vector<float> load_values(void* memory, const Tensor& tensor, const Desc& layout) {
  std::vector<float> values(tensor.elements());
  const Desc row_major = row_major_twin(layout);
  if (layout == row_major) {
    unpack(tensor.dtype, memory, values);
  } else if (is_stored_as_float(tensor)) {
    reorder(layout, memory, row_major, values.data());
  } else {
    std::vector<std::byte> packed(tensor.bytes());
    reorder(layout, memory, row_major, packed.data());
    unpack(tensor.dtype, packed.data(), values);
  }
  return values;
}

}  // namespace tbench::cpu
