#pragma once

// Which dtype an elementwise node computes in and gives, after PyTorch.

#include "graph/graph.hpp"

namespace tbench {

/// For a node of one function: bool for a test, else its first float input's dtype, else its widest integer input's if
/// the function keeps integers whole, and else the graph's.
DType promoted_dtype(const Graph& graph, const Node& node);

/// Whether a node that has its outputs would lose digits in `f32`, and need not.
bool computes_on_integers(const Graph& graph, const Node& node);

}  // namespace tbench
