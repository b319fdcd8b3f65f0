#pragma once

// A Program as a few loops, which run one after the other on a block that fits the L1 cache.

#include <vector>

#include "backends/cpu/simd/elementwise.hpp"
#include "backends/cpu/simd/loops.hpp"

namespace tbench::simd {

/// An array that a loop reads or writes: the task's inputs come first, then its outputs, then blocks of scratch.
using Place = int;

struct Stage {
  LoopKind kind;
  std::vector<Place> operands;
  Place result = 0;
  Affine affine;
};

struct Schedule {
  /// No stage reads an input once an output is written, so an output may lie in an input's memory.
  std::vector<Stage> stages;
  /// What each block of scratch is filled with at first. Those that stand for constants are never written.
  std::vector<float> scratch;
};

/// Folds scalings and offsets into the loop before them, and products into the sum after them.
Schedule schedule_of(const ElementwiseTask& task);

}  // namespace tbench::simd
