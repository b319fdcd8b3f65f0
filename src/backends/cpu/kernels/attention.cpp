#include "backends/cpu/kernels/attention.hpp"

#include "backends/cpu/kernels/row_math.hpp"
#include "backends/cpu/simd/targets.hpp"

namespace tbench::cpu {
namespace {

constexpr int64_t kMostQueries = 96;

/// The fastest on each set. Under a causal mask it is also the step of the products' widths.
int64_t queries_per_block() { return simd::current_isa() == "avx512" ? 64 : kMostQueries; }

enum ProductIndex {
  kScores,      // queries x keys, from two tensors of rows
  kMixValues,   // queries x head_dim, from scores
  kMixQueries,  // adds to keys x head_dim, from transposed scores
};

int64_t whole_lines(int64_t bytes) { return (bytes + 127) / 128 * 128; }

}  // namespace

/// One thread's memory. In f32, each `narrow` array is its wide one.
struct AttentionKernel::Scratch {
  int part;
  float* probabilities;
  Array narrow_probabilities;
  float* score_gradients;
  Array narrow_score_gradients;
  float* dk;
  float* dv;
  std::byte* for_products;
};

AttentionKernel::AttentionKernel(const Attention& sizes, DType dtype, bool backward)
    : sizes_(sizes), score_rows_(sizes), dtype_(dtype), backward_(backward) {
  // Short sequences share a block across heads; long ones are cut alike in each head, which keeps the shapes few.
  const int64_t queries = sizes.heads / sizes.kv_heads * sizes.seq;
  const int64_t most = queries_per_block();
  const int64_t span = std::max<int64_t>(most / sizes.seq, 1) * sizes.seq;
  int64_t product_bytes = 0;
  for (int64_t first = 0; first < queries; first += blocks_.back().queries) {
    const int64_t count = std::min({most, span - first % span, queries - first});
    const int64_t keys = sizes.visible_keys((first + count - 1) % sizes.seq);
    std::vector<Gemm>& products = products_[{count, keys}];
    if (products.empty()) products = make_products(count, keys);
    blocks_.push_back({first, count, keys, &products});
    for (const Gemm& product : products) product_bytes = std::max(product_bytes, product.scratch_bytes());
    score_bytes_ = std::max(score_bytes_, whole_lines(count * keys * sizeof(float)));
  }
  const int64_t tasks = sizes.batch * sizes.kv_heads * (backward ? 1 : blocks_.size());
  parts_ = std::min<int64_t>(team_size(), tasks);
  sum_bytes_ = backward ? whole_lines(sizes.kv_seq * sizes.head_dim * sizeof(float)) : 0;
  part_bytes_ = 4 * score_bytes_ + 2 * sum_bytes_ + whole_lines(product_bytes);
}

std::vector<Gemm> AttentionKernel::make_products(int64_t queries, int64_t keys) const {
  const int64_t width = sizes_.head_dim;
  std::vector<Gemm> products{Gemm({queries, width, dtype_}, {width, keys, dtype_, true}, DType::f32, false),
                             Gemm({queries, keys, dtype_}, {keys, width, dtype_}, dtype_, false)};
  if (backward_)
    products.emplace_back(Matrix{keys, queries, dtype_, true}, Matrix{queries, width, dtype_}, DType::f32, true);
  return products;
}

std::set<std::string> AttentionKernel::product_names() const {
  std::set<std::string> names;
  for (const auto& [shape, products] : products_) {
    for (const Gemm& product : products) names.insert(product.name());
  }
  return names;
}

void AttentionKernel::bind(std::vector<Array> tensors, std::byte* scratch) {
  tensors_ = std::move(tensors);
  scratch_ = scratch;
  for (auto& [shape, products] : products_) {
    for (Gemm& product : products) product.prepare(parts_);
  }
}

AttentionKernel::Scratch AttentionKernel::scratch_of(int part) const {
  std::byte* start = scratch_ + part * part_bytes_;
  const auto wide = [&](int64_t offset) { return reinterpret_cast<float*>(start + offset); };
  const auto narrow = [&](int64_t offset) {
    return Array{start + offset + (is_half(dtype_) ? score_bytes_ : 0), dtype_};
  };
  const int64_t sums = 4 * score_bytes_;
  return {part,
          wide(0),
          narrow(0),
          wide(2 * score_bytes_),
          narrow(2 * score_bytes_),
          wide(sums),
          wide(sums + sum_bytes_),
          start + sums + 2 * sum_bytes_};
}

int64_t AttentionKernel::query_start(int64_t kv_head, const Block& block) const {
  return (kv_head * (sizes_.heads / sizes_.kv_heads) * sizes_.seq + block.first) * sizes_.head_dim;
}

void AttentionKernel::take_probabilities(const Scratch& scratch, int64_t kv_head, const Block& block) const {
  (*block.products)[kScores].run(scratch.part, tensors_[kQ].from(query_start(kv_head, block)).data,
                                 tensors_[kK].from(key_start(kv_head)).data, scratch.probabilities,
                                 scratch.for_products);
  float factors[kMostQueries];
  score_rows_.exponentiate(tensors_[kMask], query_start(kv_head, block) / sizes_.head_dim,
                           {scratch.probabilities, block.keys, block.queries, block.keys}, factors);
  for (int64_t query = 0; query < block.queries; ++query) {
    float* row = scratch.probabilities + query * block.keys;
    row_math().scale(row, factors[query], row, sizes_.visible_keys((block.first + query) % sizes_.seq));
    scratch.narrow_probabilities.commit(query * block.keys, block.keys, row);
  }
}

void AttentionKernel::forward(const Scratch& scratch, int64_t kv_head, const Block& block) const {
  take_probabilities(scratch, kv_head, block);
  (*block.products)[kMixValues].run(scratch.part, scratch.narrow_probabilities.data,
                                    tensors_[kV].from(key_start(kv_head)).data,
                                    tensors_[kY].from(query_start(kv_head, block)).data, scratch.for_products);
}

void AttentionKernel::add_gradients(const Scratch& scratch, int64_t kv_head, const Block& block) const {
  const int64_t start = query_start(kv_head, block);
  const int64_t width = sizes_.head_dim;
  const auto multiply = [&](ProductIndex product, void* a, void* b, void* c) {
    (*block.products)[product].run(scratch.part, a, b, c, scratch.for_products);
  };
  std::byte* dy = tensors_[kDy].from(start).data;
  take_probabilities(scratch, kv_head, block);
  multiply(kMixQueries, scratch.narrow_probabilities.data, dy, scratch.dv);
  multiply(kScores, dy, tensors_[kV].from(key_start(kv_head)).data, scratch.score_gradients);
  for (int64_t query = 0; query < block.queries; ++query) {
    const int64_t first = start + query * width;
    const float expected =
        row_math().dot(tensors_[kDy].read(first, width, 0), tensors_[kY].read(first, width, 1), width);
    float* row = scratch.score_gradients + query * block.keys;
    row_math().softmax_gradient(scratch.probabilities + query * block.keys, row, expected, sizes_.scale, row,
                                block.keys);
    scratch.narrow_score_gradients.commit(query * block.keys, block.keys, row);
    if (tensors_[kDscores].data == nullptr) continue;
    float* of_mask = tensors_[kDscores].floats() + first / width * sizes_.kv_seq;
    row_math().scale(row, 1 / sizes_.scale, of_mask, block.keys);
    row_math().fill(0, of_mask + block.keys, sizes_.kv_seq - block.keys);
  }
  multiply(kMixValues, scratch.narrow_score_gradients.data, tensors_[kK].from(key_start(kv_head)).data,
           tensors_[kDq].from(start).data);
  multiply(kMixQueries, scratch.narrow_score_gradients.data, tensors_[kQ].from(start).data, scratch.dk);
}

void AttentionKernel::backward(const Scratch& scratch, int64_t kv_head) const {
  const int64_t size = sizes_.kv_seq * sizes_.head_dim;
  for (float* sum : {scratch.dk, scratch.dv}) row_math().fill(0, sum, size);
  for (const Block& block : blocks_) add_gradients(scratch, kv_head, block);
  tensors_[kDk].commit(key_start(kv_head), size, scratch.dk);
  tensors_[kDv].commit(key_start(kv_head), size, scratch.dv);
}

void AttentionKernel::run() const {
  const int64_t per_head = backward_ ? 1 : blocks_.size();
  const int64_t tasks = sizes_.batch * sizes_.kv_heads * per_head;
  share_out(parts_, parts_, [&](int part, int64_t, int64_t) {
    const Scratch scratch = scratch_of(part);
    // Tasks are dealt in turns, since under a causal mask each block is longer than the one before.
    for (int64_t task = part; task < tasks; task += parts_) {
      if (backward_) {
        backward(scratch, task);
      } else {
        forward(scratch, task / per_head, blocks_[task % per_head]);
      }
    }
  });
}

}  // namespace tbench::cpu
