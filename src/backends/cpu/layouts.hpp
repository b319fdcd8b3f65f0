#pragma once

// How tensors lie in memory, in oneDNN's terms.

#include <oneapi/dnnl/dnnl.hpp>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace tbench::cpu {

/// The layout of a grouped weight has one axis more than its tensor.
using Desc = dnnl::memory::desc;

const dnnl::engine& engine();
const dnnl::stream& stream();

dnnl::memory::data_type data_type(DType dtype);

Desc strided_layout(const Tensor& tensor, const Shape& strides);
Desc row_major_layout(const Tensor& tensor);
Desc channels_last_layout(const Tensor& tensor);
/// For `ordered_layout`.
Shape image_order(size_t rank, bool channels_last);
/// Lets a primitive choose.
Desc any_layout(const Tensor& tensor);
/// Of an N x C x ... tensor of three to five axes, with its channels in blocks of 8 or 16.
Desc blocked_layout(const Tensor& tensor, int width);
/// Dense, with the axes lying in `order`, outermost first.
Desc ordered_layout(const Tensor& tensor, const Shape& order);
/// The layout of `model` with the tensor's dtype.
Desc layout_like(const Desc& model, const Tensor& tensor);
/// The same memory as a copy should be planned on. oneDNN moves a half type that it has no code for with plain loops,
/// hundreds of times too slowly, and may round a wide integer, so such elements become a last axis of bytes.
Desc layout_to_copy(const Desc& layout, DType dtype);

/// The axes of an unblocked layout, outermost first.
Shape axis_order(const Desc& layout);
inline bool is_blocked(const Desc& layout) { return layout.get_inner_nblks() > 0; }
inline bool is_padded(const Desc& layout) { return layout.get_padded_dims() != layout.get_dims(); }

/// Copy to and from memory in `layout`.
void store_values(const HostTensor& values, const Desc& layout, void* memory);
HostTensor load_values(void* memory, const Tensor& tensor, const Desc& layout);

}  // namespace tbench::cpu
