#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"

namespace tbench {

TensorId add_source(Graph& graph, Tensor tensor);
/// An activation from outside, by default in the graph's dtype.
TensorId add_input(Graph& graph, std::string name, Shape shape, std::optional<DType> dtype = {});

/// Appends `node` as it is, with its outputs, and returns those. Throws a KeyError where its inputs don't fit.
std::vector<TensorId> add_node(Graph& graph, Node node);

/// An elementwise node that runs `program`, whose inputs index `candidates`. It reads only those that it uses.
Node program_node(std::string name, std::string_view op_name, Program program, const std::vector<TensorId>& candidates);

/// Appends one function, whose arguments are constants or index `candidates`. Shapes broadcast as in NumPy.
TensorId add_function(Graph& graph, const std::string& name, Instruction instruction, std::vector<TensorId> candidates);
TensorId add_cast(Graph& graph, const std::string& name, TensorId x, DType to);
/// Repeats x, seen as the shape `from`, along the axes on which that is 1.
TensorId add_broadcast(Graph& graph, const std::string& name, TensorId x, const Shape& from, const Shape& to);

/// Sets `is_scaffolding` on the nodes from `first` on.
void mark_scaffolding(Graph& graph, size_t first);

/// Makes the first output of each node that nothing reads an output of the graph.
void mark_outputs(Graph& graph);

/// Sets `image` on what ops on images read and write, and on what is joined to that element by element.
void mark_images(Graph& graph);

}  // namespace tbench
