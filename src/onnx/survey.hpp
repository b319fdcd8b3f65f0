#pragma once

// What can be told of a model without running it.

#include <map>
#include <string>

#include "onnx/model_file.hpp"

namespace tbench::onnx {

struct Survey {
  /// The elements of its weights, without sizes and indices.
  int64_t parameters = 0;
  int64_t file_bytes = 0;
  /// The coarsest type of its floats.
  DType precision = DType::f32;
  /// The first op, if any, that draws random numbers.
  std::string random_op;
  /// The first op, if any, that makes a discrete choice from a computed float, such as `ArgMax` or `QuantizeLinear`.
  /// Two correct runs may differ by any amount after it.
  std::string deciding_op;
  bool is_quantised = false;
  /// Of each convolution, by its node's name.
  std::map<std::string, Shape> filter_shapes;
};

Survey survey_of(const ModelFile& file);

/// The bytes of the model's own file, changed so that each node that draws random numbers has a seed.
std::string with_random_seeds(const ModelFile& file, uint64_t seed);

/// The SHA-256 of the model's file; or where it has external data, that of the hashes of all its files.
std::string hash_of(const ModelFile& file);

}  // namespace tbench::onnx
