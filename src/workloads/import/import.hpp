#pragma once

#include <map>
#include <memory>
#include <string>

#include "graph/graph.hpp"
#include "onnx/model_file.hpp"

namespace tbench::onnx {

/// Adds a model's nodes to a graph that holds its inputs under their names, sets the outputs in the file's order, and
/// marks the images between the two. `known_inputs` has the values that `data` gives, which become constants only where
/// they decide a shape; an input without elements is there alone. Throws a KeyError that lists all missing ops.
void import_nodes(Graph& graph, const std::shared_ptr<const ModelFile>& file,
                  const std::map<std::string, HostTensor>& known_inputs);

}  // namespace tbench::onnx
