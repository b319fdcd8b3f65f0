#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "backends/cpu/kernels/array.hpp"
#include "backends/cpu/kernels/gemm.hpp"
#include "backends/cpu/kernels/score_rows.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {

/// Attention or its gradient, a block of queries at a time: the scores never leave the cache, masked keys are mostly
/// skipped, and the heads that share a kv head are multiplied with it together.
class AttentionKernel {
 public:
  enum TensorIndex { kQ, kK, kV, kY, kDy, kDq, kDk, kDv, kDscores, kMask };

  AttentionKernel(const Attention& sizes, DType dtype, bool backward);

  int64_t scratch_bytes() const { return parts_ * part_bytes_; }
  /// Of oneDNN's kernels.
  std::set<std::string> product_names() const;

  /// `tensors` are by TensorIndex, and null where the node has none.
  void bind(std::vector<Array> tensors, std::byte* scratch);
  void run() const;

 private:
  /// Consecutive queries of one kv head, and how many keys the last of them sees.
  struct Block {
    int64_t first, queries, keys;
    const std::vector<Gemm>* products;
  };
  struct Scratch;

  std::vector<Gemm> make_products(int64_t queries, int64_t keys) const;
  Scratch scratch_of(int part) const;
  void take_probabilities(const Scratch& scratch, int64_t kv_head, const Block& block) const;
  void forward(const Scratch& scratch, int64_t kv_head, const Block& block) const;
  void backward(const Scratch& scratch, int64_t kv_head) const;
  void add_gradients(const Scratch& scratch, int64_t kv_head, const Block& block) const;
  /// The place in a tensor like q where a block starts, and in one like k where a kv head does.
  int64_t query_start(int64_t kv_head, const Block& block) const;
  int64_t key_start(int64_t kv_head) const { return kv_head * sizes_.kv_seq * sizes_.head_dim; }

  Attention sizes_;
  ScoreRows score_rows_;
  DType dtype_;
  bool backward_;
  std::vector<Block> blocks_;
  std::map<std::pair<int64_t, int64_t>, std::vector<Gemm>> products_;  ///< by queries and keys
  int parts_;
  int64_t score_bytes_ = 0;
  int64_t sum_bytes_ = 0;
  int64_t part_bytes_ = 0;
  std::vector<Array> tensors_;
  std::byte* scratch_ = nullptr;
};

}  // namespace tbench::cpu
