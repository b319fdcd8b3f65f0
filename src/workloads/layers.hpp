#pragma once

// Ops as a suite means them: with the weights that they bring along, and as several nodes where that is simplest.

#include <string>
#include <string_view>
#include <vector>

#include "graph/formula.hpp"
#include "graph/graph.hpp"

namespace tbench {

/// Appends an op, and returns its result. Inputs past its activations are its weights; those that are missing are
/// made, and named `NAME.weight` and so on. `batchnorm` follows the graph's pass.
TensorId apply(Graph& graph, const std::string& name, std::string_view op_name, std::vector<TensorId> inputs,
               const Params& params = {});

/// Appends a node for each operation, and returns the last one's result. With a `name`, that is the last node's, and
/// the others are below it.
TensorId apply_formula(Graph& graph, const std::string& name, const Formula& formula, std::vector<TensorId> inputs);

}  // namespace tbench
