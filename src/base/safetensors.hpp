#pragma once

// The format in which Hugging Face keeps weights: the length of a header, the header in JSON, and the tensors' bytes.

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/dtype.hpp"
#include "base/shape.hpp"

namespace tbench {

struct SafeTensor {
  std::string type;            ///< as the file names it, such as BF16
  std::optional<DType> dtype;  ///< only of the three types that weights may have
  Shape shape;
  std::string_view bytes;  ///< within the file, and not always aligned
};

/// Reads the header alone. Throws a UsageError with the cause, such as "it is cut off".
std::map<std::string, SafeTensor> parse_safetensors(std::string_view file);

}  // namespace tbench
