#include "check/sample.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace tbench {
namespace {

std::vector<IndexRange> ranges_of(std::vector<int64_t> units, int64_t unit_size) {
  std::ranges::sort(units);
  units.erase(std::ranges::unique(units).begin(), units.end());
  std::vector<IndexRange> ranges;
  ranges.reserve(units.size());
  for (const int64_t unit : units) ranges.push_back({unit * unit_size, (unit + 1) * unit_size});
  return ranges;
}

/// Padding spoils the first places of an axis; padding and vector tails spoil the last.
int64_t near_an_edge(int64_t size, Random& random) {
  switch (random.below(6)) {
    case 0:
      return 0;
    case 1:
      return size - 1;
    case 2:
      return size - 1 - random.below(std::min<int64_t>(size, 16));
    default:
      return random.below(size);
  }
}

}  // namespace

std::vector<IndexRange> sample_elements(const Shape& shape, int64_t count, uint64_t seed) {
  const int64_t elements = element_count(shape);
  if (count >= elements) return {{0, elements}};
  Random random(seed);
  std::vector<int64_t> indices;
  for (int64_t end = 0; end < std::clamp<int64_t>(count / 8, 1, 256); ++end)
    indices.insert(indices.end(), {end, elements - 1 - end});
  while (std::ssize(indices) < count) {
    int64_t index = 0;
    for (const int64_t size : shape) index = index * size + near_an_edge(size, random);
    indices.insert(indices.end(), {index, random.below(elements)});
  }
  return ranges_of(std::move(indices), 1);
}

std::vector<IndexRange> sample_slabs(int64_t elements, int64_t slabs, int64_t count, uint64_t seed) {
  if (count >= elements) return {{0, elements}};
  const int64_t slab_size = elements / slabs;
  Random random(seed);
  std::vector<int64_t> chosen{slabs - 1};
  if (count >= slab_size) chosen.push_back(0);
  while (std::ssize(chosen) < count / slab_size) chosen.push_back(random.below(slabs));
  return ranges_of(std::move(chosen), slab_size);
}

}  // namespace tbench
