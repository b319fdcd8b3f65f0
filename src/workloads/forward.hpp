#pragma once

// Each adds the forward nodes of one kind of case to an empty graph that has its dtype, layout and pass.

#include "base/params.hpp"
#include "graph/graph.hpp"

namespace tbench {

/// Adds the input `name` of a mapping such as `graph.inputs`, where each is a shape or {"shape", "dtype"}.
TensorId add_declared_input(Graph& graph, const Params& inputs, const std::string& name);

void build_op(Graph& graph, const Params& params);
void build_expression(Graph& graph, const Params& params);
void build_user_graph(Graph& graph, const Params& params);
/// An opaque graph, in any pass.
void build_function(Graph& graph, const Params& params);

void build_resnet18(Graph& graph, const Params& params);
void build_resnet50(Graph& graph, const Params& params);
void build_transformer_block(Graph& graph, const Params& params);

}  // namespace tbench
