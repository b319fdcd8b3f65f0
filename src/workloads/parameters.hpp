#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace tbench {

/// The sources that a node's keys call for after its activations: weights, statistics, tables and labels.
std::vector<Tensor> parameters_of(const Graph& graph, const Node& node);

}  // namespace tbench
