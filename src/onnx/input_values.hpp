#pragma once

#include <vector>

#include "graph/graph.hpp"
#include "onnx/model_file.hpp"

namespace tbench::onnx {

/// Says how each of a model's inputs is seeded, from the nodes that read it and from its name.
void choose_valid_values(const ModelFile& file, std::vector<Tensor>& inputs);

}  // namespace tbench::onnx
