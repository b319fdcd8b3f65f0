#include "backends/cpu/kernels/caches.hpp"

#include <algorithm>

#include "backends/cpu/kernels/row_math.hpp"
#include "backends/cpu/kernels/softmax.hpp"

namespace tbench::cpu {
namespace {

/// Query heads that share their keys and values.
struct CachedHeads {
  int64_t first, count, keys;
};

/// A stretch of the cache serves all of the heads while it is in the first-level cache.
void attend_to_cache(const Attention& sizes, const CachedHeads& heads, Array q, Array keys, Array values, Array y) {
  const RowMath& math = row_math();
  const int64_t width = sizes.head_dim;
  const int64_t stretch = std::max<int64_t>(2048 / width, 1);
  const int64_t start = heads.first / (sizes.heads / sizes.kv_heads) * sizes.kv_seq * width;
  const auto for_each_stretch = [&](Array cache, const auto& visit) {
    for (int64_t key = 0; key < heads.keys; key += stretch) {
      const int64_t count = std::min(stretch, heads.keys - key);
      const float* rows = cache.read(start + key * width, count * width, 0);
      for (int64_t head = 0; head < heads.count; ++head) visit(head, key, rows, count);
    }
  };
  const float* queries = q.read(heads.first * width, heads.count * width, 1);
  float* scores = Array::buffer(heads.count * sizes.kv_seq, 2);
  float* mixed = y.target(heads.first * width, heads.count * width, 3);

  for_each_stretch(keys, [&](int64_t head, int64_t key, const float* rows, int64_t count) {
    math.row_dots(rows, count, queries + head * width, scores + head * heads.keys + key, width);
  });
  for (int64_t head = 0; head < heads.count; ++head)
    softmax_row(scores + head * heads.keys, sizes.scale, 1, scores + head * heads.keys, heads.keys);
  math.fill(0, mixed, heads.count * width);
  for_each_stretch(values, [&](int64_t head, int64_t key, const float* rows, int64_t count) {
    math.add_rows(rows, count, scores + head * heads.keys + key, mixed + head * width, width);
  });
  y.commit(heads.first * width, heads.count * width, mixed);
}

}  // namespace

Kernel cache_write_kernel(const Shape& cache_shape, int64_t seq, Array rows, const int32_t* position, Array cache) {
  const int64_t heads = cache_shape[0] * cache_shape[1];
  const auto share = [=, capacity = cache_shape[2], width = cache_shape[3]](int, int64_t head, int64_t end) {
    for (const int64_t count = seq * width; head < end; ++head)
      cache.commit((head * capacity + *position) * width, count, rows.read(head * count, count, 0));
  };
  return std::bind_front(share_out, parts_for(heads * seq * cache_shape[3]), heads, std::function(share));
}

Kernel cached_attention_kernel(const Attention& sizes, Array q, Array keys, Array values, const std::byte* visible,
                               Array y) {
  const int64_t heads = sizes.batch * sizes.heads;
  const auto share = [=, group = sizes.heads / sizes.kv_heads](int, int64_t first, int64_t end) {
    const int64_t filled = std::find(visible, visible + sizes.kv_seq, std::byte{0}) - visible;
    for (int64_t count = 0; first < end; first += count) {
      count = std::min(end - first, group - first % group);
      attend_to_cache(sizes, {first, count, filled}, q, keys, values, y);
    }
  };
  return std::bind_front(share_out, parts_for(heads * sizes.kv_seq * sizes.head_dim), heads, std::function(share));
}

}  // namespace tbench::cpu
