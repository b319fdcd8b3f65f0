#pragma once

#include <string>

#include "backends/onnxruntime/runtime.hpp"
#include "base/named_tensor.hpp"

namespace tbench::onnxruntime {

/// A tensor in the runtime's host memory, not yet filled.
Owned<OrtValue> new_value(const Runtime& runtime, ONNXTensorElementDataType type, const Shape& shape);
/// `values` are of the value's own type, or `f32` for one of `float64`.
void fill_value(const Runtime& runtime, OrtValue* value, const HostTensor& values);

/// Appends copies of the tensors in a value on the host: itself, or the items of a sequence or a map, named as in
/// `y[0]`. A string becomes a hash of it.
void append_tensors(const Runtime& runtime, OrtValue* value, const std::string& name, NamedTensors& tensors);

}  // namespace tbench::onnxruntime
