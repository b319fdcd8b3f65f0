#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/dtype.hpp"

namespace tbench {

/// Memory that is needed from step `first` to step `last`, inclusive.
struct Lifetime {
  int64_t bytes;
  int first;
  int last;
};

struct ArenaLayout {
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

/// Places blocks in one arena, so that those which live at the same time never overlap.
ArenaLayout lay_out_arena(std::span<const Lifetime> blocks, int64_t alignment);

/// A piece of the arena. Several tensors may share one, by a reshape or in place.
using BlockId = int;

struct Block {
  int64_t bytes;
  DType dtype;
};

/// The blocks that a step touches. One that it writes first and then reads is not among `reads`.
struct BlockUse {
  std::vector<BlockId> reads;
  std::vector<BlockId> writes;
};

/// Lets blocks share memory where no step needs both.
class MemoryPlanner {
 public:
  explicit MemoryPlanner(std::span<const Block> blocks);

  /// In the order in which they run.
  void add_step(const BlockUse& use, bool timed);
  /// For a block that must outlast an iteration.
  void keep(BlockId block);
  ArenaLayout lay_out(int64_t alignment) const { return lay_out_arena(lives_, alignment); }

 private:
  std::span<const Block> blocks_;
  std::vector<Lifetime> lives_;  ///< of no bytes until the block is used
  int steps_ = 0;
  int untimed_steps_ = 0;
};

}  // namespace tbench
