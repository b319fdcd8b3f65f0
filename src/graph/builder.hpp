#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"

namespace tbench {

TensorId add_source(Graph& graph, Tensor tensor);
/// An activation from outside, in the graph's dtype.
TensorId add_input(Graph& graph, std::string name, Shape shape);

/// Appends `node` as it is, with its op's own inputs and its outputs. Returns the outputs.
std::vector<TensorId> add_node(Graph& graph, Node node);

/// Appends an op as a suite means it: elementwise inputs broadcast, and `batchnorm` follows the graph's pass.
/// Returns its first output.
TensorId apply(Graph& graph, const std::string& name, std::string_view op_name, std::vector<TensorId> inputs,
               const Params& params = {});

/// An elementwise node that runs `program`, whose inputs index `candidates`. It reads only those that it uses.
Node program_node(std::string name, std::string_view op_name, Program program, const std::vector<TensorId>& candidates);

/// Makes the first output of each node that nothing reads an output of the graph.
void mark_outputs(Graph& graph);

/// Sets `image` on what convolutions, pools and batch norms read and write, and on what is joined to that elementwise.
void mark_images(Graph& graph);

}  // namespace tbench
