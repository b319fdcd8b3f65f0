#pragma once

#include "workloads/import/term.hpp"

namespace tbench::onnx {

/// Adds the nodes that compute `outputs` to a graph that holds the model's inputs, and makes those its outputs.
void emit_model(Graph& graph, const TermList& outputs);

/// Adds the nodes of one known term, whose inputs become constants, and returns its result in any shape.
TensorId emit_alone(Graph& graph, Term* term);

}  // namespace tbench::onnx
