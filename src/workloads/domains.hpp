#pragma once

#include "graph/graph.hpp"

namespace tbench {

/// Draws each input that elementwise nodes read from where their functions are defined, so that no result is NaN.
void fit_inputs_to_domains(Graph& graph);

/// Keeps each input that picks rows or classes among those that there are.
void fit_indices(Graph& graph);

}  // namespace tbench
