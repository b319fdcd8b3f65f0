#include "backends/memory_plan.hpp"

#include <algorithm>
#include <climits>
#include <numeric>

#include "base/error.hpp"

namespace tbench {

// The largest block first, each at the lowest offset that is free for all of its life.
ArenaLayout lay_out_arena(std::span<const Lifetime> blocks, int64_t alignment) {
  std::vector<size_t> by_size(blocks.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, std::greater{}, [&](size_t index) { return blocks[index].bytes; });

  ArenaLayout layout{std::vector<int64_t>(blocks.size())};
  const auto end_of = [&](size_t index) {
    return layout.offsets[index] + (blocks[index].bytes + alignment - 1) / alignment * alignment;
  };
  std::vector<size_t> by_offset;
  for (const size_t index : by_size) {
    int64_t& offset = layout.offsets[index];
    for (const size_t other : by_offset) {
      if (blocks[other].last < blocks[index].first || blocks[other].first > blocks[index].last) continue;
      if (end_of(index) <= layout.offsets[other]) break;
      offset = std::max(offset, end_of(other));
    }
    by_offset.insert(
        std::ranges::upper_bound(by_offset, offset, {}, [&](size_t other) { return layout.offsets[other]; }), index);
    layout.bytes = std::max(layout.bytes, end_of(index));
    if (layout.bytes > int64_t{1} << 61) throw Error("the case needs more than 2^61 bytes of memory");
  }
  return layout;
}

MemoryPlanner::MemoryPlanner(std::span<const Block> blocks)
    : blocks_(blocks), lives_(blocks.size(), {0, INT_MAX, -1}) {}

void MemoryPlanner::add_step(const BlockUse& use, bool timed) {
  for (const auto& blocks : {use.reads, use.writes}) {
    for (const BlockId block : blocks) {
      Lifetime& life = lives_[block];
      life = {blocks_[block].bytes, std::min(life.first, steps_), std::max(life.last, steps_)};
      if (timed && life.first < untimed_steps_) keep(block);  // every iteration reads it
    }
  }
  ++steps_;
  if (!timed) untimed_steps_ = steps_;
}

void MemoryPlanner::keep(BlockId block) { lives_[block] = {blocks_[block].bytes, 0, INT_MAX}; }

}  // namespace tbench
