#pragma once

#include <span>

#include "base/host_tensor.hpp"
#include "graph/packed_product.hpp"

namespace tbench::cpu {

/// How a packed weight lies for the kernels. A panel holds `width` features, interleaved, so that a vector has one
/// feature in each lane. Along the depth it has for each group the scales, and then one word of each feature after
/// another. A word is one half, or four bytes of codes. Its 4-bit codes are the low halves of the bytes and then the
/// high ones.
class Panels {
 public:
  Panels(const PackedProduct& sizes, int64_t width, bool has_vnni);

  int64_t count() const { return (sizes_.features + width_ - 1) / width_; }
  int64_t panel_bytes() const { return groups_ * group_bytes_; }
  /// What is added to each code, since the CPU's products take one side as unsigned.
  int offset() const { return offset_; }

  /// Bytes. `scales` is empty for halves.
  HostTensor pack(const HostTensor& weight, const HostTensor& scales) const;
  void unpack_row(const std::byte* panels, int64_t feature, float* values) const;

 private:
  /// The places of a feature's scale and first word in a group.
  std::pair<int64_t, int64_t> places_of(int64_t feature, int64_t group) const;

  PackedProduct sizes_;
  int64_t width_;
  int offset_;
  int64_t word_bytes_, groups_, words_in_group_, scale_bytes_, group_bytes_;
};

}  // namespace tbench::cpu
