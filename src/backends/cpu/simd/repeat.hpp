#pragma once

// A small tensor, read as the large one that it broadcasts to.

#include <cstddef>
#include <cstdint>
#include <span>

namespace tbench {

/// Neighbouring axes of a large tensor that a small one either has (`kept`) or lacks. Runs stand outermost first.
struct Run {
  int64_t size;
  bool kept;
};

/// Writes `count` elements of the large tensor, from `first` on.
void copy_repeated(std::span<const Run> runs, const std::byte* small, int element_bytes, int64_t first, int64_t count,
                   std::byte* to);
/// The same elements, but in `small` itself where they lie side by side there.
const std::byte* view_repeated(std::span<const Run> runs, const std::byte* small, int element_bytes, int64_t first,
                               int64_t count, std::byte* room);

}  // namespace tbench
