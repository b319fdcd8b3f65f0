#pragma once

// oneDNN's descriptor of one product takes half a megabyte whatever its size, so equal nodes must not have one each.

#include <memory>
#include <oneapi/dnnl/dnnl.hpp>

namespace tbench::cpu {

class SharedPrimitive {
 public:
  explicit SharedPrimitive(dnnl::primitive_desc_base descriptor) : descriptor_(std::move(descriptor)) {}

  const dnnl::primitive_desc_base& descriptor() const { return descriptor_; }
  /// The first call generates the code.
  const dnnl::primitive& primitive();

 private:
  dnnl::primitive_desc_base descriptor_;
  dnnl::primitive primitive_;
};

/// The one that is in use for the same work and as many threads, or else a new one. For one thread at a time.
/// Of the attributes, only post-ops tell two descriptors apart.
std::shared_ptr<SharedPrimitive> share_primitive(const dnnl::primitive_desc_base& descriptor);

}  // namespace tbench::cpu
