#pragma once

#include <map>
#include <string_view>

namespace onnx {
class ModelProto;
class TensorProto;
}  // namespace onnx

namespace tbench::onnx {

/// Parses a model, apart from the bytes of its large initializers, and returns where those lie within `bytes`.
/// Throws a UsageError that says what else the file is, or that it is cut off.
std::map<const ::onnx::TensorProto*, std::string_view> parse_without_weights(std::string_view bytes,
                                                                             ::onnx::ModelProto& model);

}  // namespace tbench::onnx
