#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "onnx/model_file.hpp"

namespace tbench::onnx {

/// What `data` has for one input.
struct GivenShape {
  Shape shape;
  /// A file may have many batches along its first axis.
  bool is_file = false;
};

/// What a case says of the sizes that a file leaves open.
struct SizeChoices {
  std::optional<int64_t> batch;
  std::map<std::string, int64_t> dims;
  std::map<std::string, GivenShape> data;
};

struct ModelInputs {
  /// In the file's order, with seeded values that the model can take. A size may be 0.
  std::vector<Tensor> tensors;
  /// The items of one iteration.
  int64_t batch = 1;
  /// Empty unless the file's declarations settle them all.
  std::vector<Shape> output_shapes;
};

/// Inputs of `float32` and `float64` get `float_dtype`. Throws a KeyError.
ModelInputs inputs_of(const ModelFile& file, const SizeChoices& choices, DType float_dtype);

}  // namespace tbench::onnx
