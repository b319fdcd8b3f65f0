#pragma once

#include "graph/graph.hpp"

namespace tbench {

/// Makes the forward nodes untimed, adds an input for each output's gradient, and makes the outputs the gradients of
/// all inputs and weights.
void add_backward_pass(Graph& graph);

/// Adds the loss, the weights' gradients, their sum over the ranks, and SGD with momentum.
void add_training_step(Graph& graph, double learning_rate, int ranks);

}  // namespace tbench
