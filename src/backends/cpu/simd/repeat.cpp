#include "backends/cpu/simd/repeat.hpp"

#include <algorithm>
#include <utility>

#include "base/word.hpp"

namespace tbench {
namespace {

int64_t offset_in_small(std::span<const Run> runs, int64_t index) {
  int64_t offset = 0;
  int64_t stride = 1;
  for (auto run = runs.rbegin(); run != runs.rend(); index /= run++->size) {
    if (!run->kept) continue;
    offset += index % run->size * stride;
    stride *= run->size;
  }
  return offset;
}

}  // namespace

void copy_repeated(std::span<const Run> runs, const std::byte* small, int element_bytes, int64_t first, int64_t count,
                   std::byte* to) {
  with_word_of(element_bytes, [&]<class Word>(Word) {
    const Run inner = runs.back();
    auto* next = reinterpret_cast<Word*>(to);
    for (int64_t index = first, place = first % inner.size; index < first + count;
         index += inner.size - std::exchange(place, 0)) {
      const Word* from = reinterpret_cast<const Word*>(small) + offset_in_small(runs, index);
      const int64_t length = std::min(inner.size - place, first + count - index);
      next = inner.kept ? std::copy_n(from, length, next) : std::fill_n(next, length, Word{*from});
    }
  });
}

const std::byte* view_repeated(std::span<const Run> runs, const std::byte* small, int element_bytes, int64_t first,
                               int64_t count, std::byte* room) {
  const Run inner = runs.back();
  if (inner.kept && first % inner.size + count <= inner.size)
    return small + offset_in_small(runs, first) * element_bytes;
  copy_repeated(runs, small, element_bytes, first, count, room);
  return room;
}

}  // namespace tbench
