#include "backends/onnxruntime/values.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/npy.hpp"
#include "onnx/model_file.hpp"

namespace tbench::onnxruntime {
namespace {

OrtAllocator* host_allocator(const Runtime& runtime) {
  return runtime.get<OrtAllocator*>(runtime->GetAllocatorWithDefaultOptions);
}

struct TensorForm {
  ONNXTensorElementDataType type;
  Shape shape;
};

TensorForm form_of(const Runtime& runtime, const OrtValue* value) {
  const auto info = runtime.make(runtime->ReleaseTensorTypeAndShapeInfo, runtime->GetTensorTypeAndShape, value);
  Shape shape(runtime.get<size_t>(runtime->GetDimensionsCount, info.get()));
  runtime.check(runtime->GetDimensions(info.get(), shape.data(), shape.size()));
  return {runtime.get<ONNXTensorElementDataType>(runtime->GetTensorElementType, info.get()),
          shape.empty() ? Shape{1} : shape};
}

HostTensor hashes_of_strings(const Runtime& runtime, const OrtValue* value, const Shape& shape) {
  HostTensor hashes(DType::u32, shape);
  for (int64_t index = 0; index < hashes.elements(); ++index) {
    std::string text(runtime.get<size_t>(runtime->GetStringTensorElementLength, value, index), '\0');
    runtime.check(runtime->GetStringTensorElement(value, text.size(), index, text.data()));
    hashes.set(index, static_cast<uint32_t>(std::hash<std::string>()(text)));
  }
  return hashes;
}

HostTensor copy_of_tensor(const Runtime& runtime, OrtValue* value, const std::string& name) {
  const auto [type, shape] = form_of(runtime, value);
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) return hashes_of_strings(runtime, value, shape);
  const void* data = runtime.get<void*>(runtime->GetTensorMutableData, value);
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE) return tensor_of_npy_type("f8", shape, data);
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64) return tensor_of_npy_type("u8", shape, data);
  const std::optional<DType> dtype = onnx::dtype_of(type);
  if (!dtype) throw Unsupported("the output {} is {}, which tbench cannot read", name, onnx::type_name(type));
  HostTensor copy(*dtype, shape);
  std::copy_n(static_cast<const std::byte*>(data), copy.bytes().size(), copy.bytes().data());
  return copy;
}

}  // namespace

Owned<OrtValue> new_value(const Runtime& runtime, ONNXTensorElementDataType type, const Shape& shape) {
  return runtime.make(runtime->ReleaseValue, runtime->CreateTensorAsOrtValue, host_allocator(runtime), shape.data(),
                      shape.size(), type);
}

void fill_value(const Runtime& runtime, OrtValue* value, const HostTensor& values) {
  void* data = runtime.get<void*>(runtime->GetTensorMutableData, value);
  if (form_of(runtime, value).type != ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE) {
    std::ranges::copy(values.bytes(), static_cast<std::byte*>(data));
    return;
  }
  for (int64_t index = 0; index < values.elements(); ++index) static_cast<double*>(data)[index] = values[index];
}

void append_tensors(const Runtime& runtime, OrtValue* value, const std::string& name, NamedTensors& tensors) {
  if (value == nullptr || runtime.get<int>(runtime->HasValue, value) == 0) return;
  if (runtime.get<int>(runtime->IsTensor, value) != 0)
    return tensors.push_back({name, copy_of_tensor(runtime, value, name)});
  const auto count = runtime.get<size_t>(runtime->GetValueCount, value);
  for (int index = 0; index < count; ++index) {
    const auto item = runtime.make(runtime->ReleaseValue, runtime->GetValue, value, index, host_allocator(runtime));
    append_tensors(runtime, item.get(), fmt::format("{}[{}]", name, index), tensors);
  }
}

}  // namespace tbench::onnxruntime
