#pragma once

#include "graph/graph.hpp"

namespace tbench {

/// The part of `cost_of` that no kernel can avoid. It leaves out the taps of a window that fall on padding, and the
/// elements that no other tap reads.
Cost needed_cost_of(const Graph& graph);
double needed_flops_of(const Graph& graph, const Node& node);

}  // namespace tbench
