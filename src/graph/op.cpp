#include "graph/op.hpp"

#include <algorithm>

#include "graph/ops/families.hpp"

namespace tbench {

std::span<const Op> all_ops() {
  static const std::vector<Op> table = [] {
    std::vector<Op> all;
    for (const auto family : {ops::products, ops::convolutions, ops::pools, ops::norms, ops::softmaxes, ops::attentions,
                              ops::embeddings, ops::reductions, ops::movements, ops::resamplings, ops::collectives,
                              ops::elementwise, ops::packed_products, ops::eight_bit_products, ops::caches}) {
      std::ranges::move(family(), std::back_inserter(all));
    }
    return all;
  }();
  return table;
}

const Op* find_op(std::string_view name) {
  const auto table = all_ops();
  const auto found = std::ranges::find(table, name, &Op::name);
  return found == table.end() ? nullptr : &*found;
}

}  // namespace tbench
