#include "backends/cpu/kernels/panels.hpp"

#include <cstring>

#include "base/parallel.hpp"

namespace tbench::cpu {
namespace {

/// Four 4-bit codes, each into a byte of its own.
uint32_t spread(uint32_t codes) {
  codes = (codes | codes << 8) & 0x00ff00ff;
  return (codes | codes << 4) & 0x0f0f0f0f;
}

template <class Word>
void copy_words(const std::byte* from, std::byte* to, int64_t count, int64_t stride, auto change) {
  for (int64_t index = 0; index < count; ++index) {
    Word word = 0;
    std::memcpy(&word, from + index * sizeof word, sizeof word);
    word = change(word);
    std::memcpy(to + index * stride, &word, sizeof word);
  }
}

}  // namespace

Panels::Panels(const PackedProduct& sizes, int64_t width, bool has_vnni)
    : sizes_(sizes),
      width_(width),
      offset_(sizes.bits == 4 ? 8 : (sizes.bits == 8 && has_vnni ? 128 : 0)),
      word_bytes_(sizes.is_quantised() ? 4 : 2),
      groups_(sizes.is_quantised() ? sizes.depth / sizes.group : 1),
      words_in_group_(sizes.row_bytes() / groups_ / word_bytes_),
      scale_bytes_(sizes.is_quantised() ? 2 * width : 0),
      group_bytes_(scale_bytes_ + words_in_group_ * word_bytes_ * width) {}

std::pair<int64_t, int64_t> Panels::places_of(int64_t feature, int64_t group) const {
  const int64_t start = feature / width_ * panel_bytes() + group * group_bytes_;
  return {start + feature % width_ * 2, start + scale_bytes_ + feature % width_ * word_bytes_};
}

HostTensor Panels::pack(const HostTensor& weight, const HostTensor& scales) const {
  HostTensor packed(DType::u8, {count() * panel_bytes()});
  std::ranges::fill(packed.bytes().last(panel_bytes()), std::byte{0});
  const auto pack_feature = [&, *this, all = packed.bytes().data(), stride = width_ * word_bytes_](int64_t feature) {
    const std::byte* from = weight.bytes().data() + feature * sizes_.row_bytes();
    const std::byte* its_scales = sizes_.is_quantised() ? scales.bytes().data() + 2 * feature * groups_ : nullptr;
    const auto [scale, words] = places_of(feature, 0);
    for (int64_t group = 0; group < groups_; ++group, from += words_in_group_ * word_bytes_) {
      std::byte* to = all + words + group * group_bytes_;
      if (its_scales == nullptr) return copy_words<uint16_t>(from, to, words_in_group_, stride, std::identity());
      std::memcpy(all + scale + group * group_bytes_, its_scales + 2 * group, 2);
      copy_words<uint32_t>(from, to, words_in_group_, stride, [&](uint32_t word) {
        return sizes_.bits == 4 ? spread(word & 0xffff) | spread(word >> 16) << 4 : word ^ (offset_ * 0x01010101U);
      });
    }
  };
  in_parallel(count(), packed.elements(), [&](int64_t first, int64_t end) {
    for (int64_t feature = first * width_; feature < std::min(end * width_, sizes_.features); ++feature)
      pack_feature(feature);
  });
  return packed;
}

void Panels::unpack_row(const std::byte* panels, int64_t feature, float* values) const {
  const auto half_at = [&](DType dtype, int64_t place) {
    return static_cast<float>(traits_of(dtype).load(panels + place));
  };
  for (int64_t group = 0; group < groups_; ++group) {
    const auto [of_scale, first_word] = places_of(feature, group);
    const float scale = sizes_.is_quantised() ? half_at(DType::f16, of_scale) : 1;
    for (int64_t index = 0; index < words_in_group_; ++index) {
      const int64_t word = first_word + index * width_ * word_bytes_;
      if (!sizes_.is_quantised()) *values++ = half_at(sizes_.stored, word);
      for (int place = 0; sizes_.is_quantised() && place < 32 / sizes_.bits; ++place) {
        const int byte = std::to_integer<int>(panels[word + place % 4]);
        const int stored = sizes_.bits == 8 ? byte : (byte >> (place / 4 * 4)) & 15;
        *values++ = scale * static_cast<int8_t>(stored - offset_);
      }
    }
  }
}

}  // namespace tbench::cpu
