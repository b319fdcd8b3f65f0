#pragma once

#include <cstdint>
#include <vector>

#include "base/shape.hpp"

namespace tbench {

/// Row-major indices from `first`, up to but not including `end`.
struct IndexRange {
  int64_t first;
  int64_t end;
};

/// About `count` elements of `shape`, in order and each once: both ends, elements on the edges, and random ones.
std::vector<IndexRange> sample_elements(const Shape& shape, int64_t count, uint64_t seed);

/// Whole slabs that hold about `count` of `elements`: the first, the last, and random ones.
std::vector<IndexRange> sample_slabs(int64_t elements, int64_t slabs, int64_t count, uint64_t seed);

}  // namespace tbench
