#pragma once

#include <cstdint>
#include <span>
#include <vector>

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

}  // namespace tbench
