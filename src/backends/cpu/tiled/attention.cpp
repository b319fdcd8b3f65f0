#include "backends/cpu/tiled/attention.hpp"

#include <numeric>

#include "backends/cpu/kernels/row_math.hpp"
#include "backends/cpu/kernels/score_rows.hpp"
#include "backends/cpu/tiled/product.hpp"

namespace tbench::cpu {
namespace {

constexpr int64_t kMostQueriesInBlock = 48;

/// Under a causal mask, half a block's width is computed in vain. But each block reads all keys and values again.
int64_t queries_in_block(const Attention& sizes) {
  constexpr int64_t kStayInCache = 1 << 15;  // elements of the keys
  const int64_t keys = sizes.kv_seq * sizes.head_dim;
  if (!sizes.causal || keys > 4 * kStayInCache) return kMostQueriesInBlock;
  return keys > kStayInCache ? 24 : 12;
}

/// One thread's memory, in floats.
struct AttentionRoom {
  explicit AttentionRoom(const Attention& sizes)
      : keys(packed_size(sizes.head_dim, sizes.kv_seq)),
        values(packed_size(sizes.kv_seq, sizes.head_dim)),
        score_stride(tile_math().padded(sizes.kv_seq) + 16),  // rows a page apart would evict each other
        queries(queries_in_block(sizes)) {}

  int64_t size() const { return keys + values + queries * score_stride; }

  int64_t keys, values, score_stride, queries;
};

int parts_for_attention(const Attention& sizes) {
  return parts_for_products(static_cast<double>(sizes.batch * sizes.heads * sizes.seq) * sizes.kv_seq * sizes.head_dim);
}

struct TiledAttention {
  void attend(int64_t batch, int64_t head, int64_t first, float* room) const {
    const int64_t queries = std::min(layout.queries, sizes.seq - first);
    const int64_t keys = sizes.visible_keys(first + queries - 1);
    const int64_t width = sizes.head_dim;
    float* const scores = room + layout.keys + layout.values;
    multiply({queries, keys, width, LeftFactor::of({q.at(batch, head, first), q.strides[2]}),
              RightFactor{{room}, width, sizes.kv_seq}, scores, layout.score_stride});
    float factors[kMostQueriesInBlock];
    rows.exponentiate(mask, (batch * sizes.heads + head) * sizes.seq + first,
                      {scores, layout.score_stride, queries, keys}, factors);
    multiply({queries, width, keys, LeftFactor::of({scores, layout.score_stride}),
              RightFactor{{room + layout.keys}, sizes.kv_seq, width}, y.at(batch, head, first), y.strides[2]});
    for (int64_t query = 0; query < queries; ++query) {
      float* mixed = y.at(batch, head, first + query);
      math.scale(mixed, factors[query], mixed, width);
    }
  }

  void operator()(int part, int64_t /*first*/, int64_t /*end*/) const {
    float* const room = all_room + part * layout.size();
    const int64_t group = sizes.heads / sizes.kv_heads;
    const int64_t blocks = (sizes.seq + layout.queries - 1) / layout.queries;
    const int64_t kv_heads = sizes.batch * sizes.kv_heads;
    // With too few kv heads, several threads share each. They take its blocks in turns, since later ones are longer.
    const int64_t teams = kv_heads >= 4 * parts ? parts : std::gcd<int64_t>(kv_heads, parts);
    const int64_t members = parts / teams;
    const int64_t team = part / members;
    for (int64_t index = kv_heads * team / teams; index < kv_heads * (team + 1) / teams; ++index) {
      const auto [batch, kv_head] = std::div(index, sizes.kv_heads);
      pack_panels({k.at(batch, kv_head), 1, k.strides[2]}, sizes.head_dim, sizes.kv_seq, room);
      pack_panels({v.at(batch, kv_head), v.strides[2]}, sizes.kv_seq, sizes.head_dim, room + layout.keys);
      for (int64_t task = part % members; task < group * blocks; task += members)
        attend(batch, kv_head * group + task % group, task / group * layout.queries, room);
    }
  }

  Attention sizes;
  Heads q, k, v, y;
  Array mask;
  float* all_room;
  AttentionRoom layout{sizes};
  ScoreRows rows{sizes};
  int parts = parts_for_attention(sizes);
  const RowMath& math = row_math();
};

}  // namespace

int64_t tiled_attention_room(const Attention& sizes) {
  return AttentionRoom(sizes).size() * parts_for_attention(sizes);
}

Kernel tiled_attention_kernel(const Attention& sizes, Heads q, Heads k, Heads v, Array mask, Heads y, float* room) {
  const TiledAttention attention{sizes, q, k, v, y, mask, room};
  return std::bind_front(share_out, attention.parts, attention.parts, std::function(attention));
}

}  // namespace tbench::cpu
