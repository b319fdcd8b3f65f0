#pragma once

#include <functional>

#include "backends/cpu/lowering.hpp"

namespace tbench::cpu {

/// The elementwise nodes at the end of a group, as post-ops of its convolution or product.
class PostOps {
 public:
  /// `layout` is the result's, and `seen_as` its shape for the primitive.
  PostOps(Lowering& lowering, const Desc& layout, const Shape& seen_as);

  const dnnl::primitive_attr& attributes() const { return attributes_; }
  /// Adds the result, and the tensor that is added to it or multiplied with it.
  void add_arguments(Arguments& arguments) const;

 private:
  Lowering& lowering_;
  Desc layout_;
  dnnl::primitive_attr attributes_ = arena_attributes();
  Buffer operand_;
  int operand_role_ = DNNL_ARG_UNDEF;
};

}  // namespace tbench::cpu
