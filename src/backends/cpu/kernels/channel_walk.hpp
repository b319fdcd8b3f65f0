#pragma once

#include <vector>

#include "backends/cpu/kernels/array.hpp"
#include "backends/cpu/kernels/row_math.hpp"

namespace tbench::cpu {

/// Memory as images x blocks x pixels x width, where a channel is block * width + its place in the width.
/// NCHW has a width of 1, NHWC is one block, and oneDNN's blocked layouts lie between.
struct ChannelLayout {
  int64_t images, blocks, pixels, width;
};

using PerChannel = std::vector<float>;

/// Walks a tensor in chunks that all start at a block's first channel. Per-channel values, repeated to a chunk's
/// length, then line up with every chunk of that block, whatever the layout.
class ChannelWalk {
 public:
  explicit ChannelWalk(const ChannelLayout& layout)
      : layout_(layout),
        plane_(layout.pixels * layout.width),
        length_(std::min(layout.width * std::max<int64_t>(kChunk / layout.width, 1), plane_)),
        chunks_per_plane_((plane_ + length_ - 1) / length_),
        parts_(parts_for(layout.images * layout.blocks * plane_)),
        repeated_(parts_ * kPatterns * length_),
        sums_(parts_ * 2 * channels()) {}

  int64_t channels() const { return layout_.blocks * layout_.width; }
  double values_per_channel() const { return static_cast<double>(layout_.images) * layout_.pixels; }

  /// Calls `work(first, count, patterns)` for each chunk, where patterns[i] is `per_channel[i]` lined up with it.
  template <class Work>
  void apply(std::initializer_list<const float*> per_channel, Work work) {
    for_blocks(per_channel, [&](int, int64_t block, int64_t first_chunk, int64_t end_chunk, float* const* patterns) {
      for_chunks(block, first_chunk, end_chunk, [&](int64_t first, int64_t count) { work(first, count, patterns); });
    });
  }

  /// Takes RowMath::channel_sums over the tensor, for `plain` and `weighted` to give.
  void add_up(Array x, const float* centre, Array dy, Array gate) {
    std::ranges::fill(sums_, 0);
    for_blocks({centre}, [&](int part, int64_t block, int64_t first_chunk, int64_t end_chunk, float* const* patterns) {
      double* totals = &sums_[2 * (part * channels() + block * layout_.width)];
      for (int64_t chunk = first_chunk; chunk < end_chunk; chunk += kChunksInFloat) {
        std::fill_n(patterns[1], 2 * length_, 0.0F);
        for_chunks(block, chunk, std::min(chunk + kChunksInFloat, end_chunk), [&](int64_t first, int64_t count) {
          math_.channel_sums(x.read(first, count, 0), patterns[0], dy.read(first, count, 1), gate.read(first, count, 2),
                             patterns[1], patterns[2], count);
        });
        for (const int which : {0, 1}) add_lanes(patterns[1 + which], totals + which);
      }
    });
    for (int64_t index = 2 * channels(); index < std::ssize(sums_); ++index)
      sums_[index % (2 * channels())] += sums_[index];
  }

  double plain(int64_t channel) const { return sums_[2 * channel]; }
  double weighted(int64_t channel) const { return sums_[2 * channel + 1]; }

 private:
  static constexpr int64_t kChunk = 512;          // floats: a chunk and its patterns stay in the first-level cache
  static constexpr int64_t kChunksInFloat = 512;  // before their sums go on in double
  static constexpr int kPatterns = 4;

  template <class Work>
  void for_blocks(std::initializer_list<const float*> per_channel, Work work) {
    const int64_t per_block = layout_.images * chunks_per_plane_;
    share_out(parts_, layout_.blocks * per_block, [&](int part, int64_t first, int64_t end) {
      float* patterns[kPatterns];
      for (int index = 0; index < kPatterns; ++index)
        patterns[index] = &repeated_[(part * kPatterns + index) * length_];
      for (int64_t block = first / per_block; block * per_block < end; ++block) {
        for (size_t index = 0; index < per_channel.size(); ++index)
          repeat(per_channel.begin()[index] + block * layout_.width, patterns[index]);
        work(part, block, std::max<int64_t>(first - block * per_block, 0), std::min(end - block * per_block, per_block),
             patterns);
      }
    });
  }

  template <class Work>
  void for_chunks(int64_t block, int64_t first_chunk, int64_t end_chunk, Work work) const {
    for (int64_t chunk = first_chunk; chunk < end_chunk; ++chunk) {
      const int64_t within = chunk % chunks_per_plane_ * length_;
      work((chunk / chunks_per_plane_ * layout_.blocks + block) * plane_ + within, std::min(length_, plane_ - within));
    }
  }

  void repeat(const float* values, float* pattern) const {
    std::copy_n(values, layout_.width, pattern);
    for (int64_t done = layout_.width; done < length_; done *= 2)
      std::copy_n(pattern, std::min(done, length_ - done), pattern + done);
  }

  /// Adds each channel's places in `lanes` to every second one of `totals`.
  void add_lanes(float* lanes, double* totals) const {
    for (int64_t rows = length_ / layout_.width; rows > 1; rows -= rows / 2) {
      math_.add_to(lanes + (rows - rows / 2) * layout_.width, lanes, rows / 2 * layout_.width);
    }
    for (int64_t channel = 0; channel < layout_.width; ++channel) totals[2 * channel] += lanes[channel];
  }

  const RowMath& math_ = row_math();
  ChannelLayout layout_;
  int64_t plane_, length_, chunks_per_plane_;
  int parts_;
  std::vector<float> repeated_;
  std::vector<double> sums_;  ///< by part and channel: plain, weighted
};

}  // namespace tbench::cpu
