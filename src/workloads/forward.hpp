#pragma once

// Each adds the forward nodes of one kind of case to an empty graph that has its dtype, layout and pass.

#include "base/params.hpp"
#include "graph/graph.hpp"

namespace tbench {

void build_op(Graph& graph, const Params& params);
void build_expression(Graph& graph, const Params& params);
void build_user_graph(Graph& graph, const Params& params);

void build_resnet18(Graph& graph, const Params& params);
void build_resnet50(Graph& graph, const Params& params);
void build_transformer_block(Graph& graph, const Params& params);

}  // namespace tbench
