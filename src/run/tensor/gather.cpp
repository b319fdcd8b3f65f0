#include "run/tensor/gather.hpp"

#include <algorithm>

namespace tbench {

std::vector<std::string> gather_texts(Ranks& ranks, std::string mine) {
  const std::vector<size_t> sizes = gather_values(ranks, mine.size());
  mine.resize(std::ranges::max(sizes));
  std::string all(mine.size() * sizes.size(), '\0');
  ranks.gather(std::as_bytes(std::span(mine)), std::as_writable_bytes(std::span(all)));
  std::vector<std::string> texts(sizes.size());
  for (size_t rank = 0; rank < sizes.size(); ++rank) texts[rank] = all.substr(rank * mine.size(), sizes[rank]);
  return texts;
}

}  // namespace tbench
