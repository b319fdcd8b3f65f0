#include "onnx/model_file.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "onnx/wire_format.hpp"

namespace tbench::onnx {
namespace {

namespace fs = std::filesystem;
using ::onnx::TensorProto;
using TensorVisitor = std::function<void(const TensorProto&)>;

void visit_tensors(const ::onnx::GraphProto& graph, const TensorVisitor& visit);

void visit_tensors(const ::onnx::SparseTensorProto& sparse, const TensorVisitor& visit) {
  if (sparse.has_values()) visit(sparse.values());
  if (sparse.has_indices()) visit(sparse.indices());
}

void visit_tensors(const ::onnx::AttributeProto& attribute, const TensorVisitor& visit) {
  if (attribute.has_t()) visit(attribute.t());
  if (attribute.has_g()) visit_tensors(attribute.g(), visit);
  visit_tensors(attribute.sparse_tensor(), visit);
  std::ranges::for_each(attribute.tensors(), visit);
  for (const auto& graph : attribute.graphs()) visit_tensors(graph, visit);
  for (const auto& sparse : attribute.sparse_tensors()) visit_tensors(sparse, visit);
}

void visit_tensors(const ::onnx::NodeProto& node, const TensorVisitor& visit) {
  for (const auto& attribute : node.attribute()) visit_tensors(attribute, visit);
}

void visit_tensors(const ::onnx::GraphProto& graph, const TensorVisitor& visit) {
  std::ranges::for_each(graph.initializer(), visit);
  for (const auto& sparse : graph.sparse_initializer()) visit_tensors(sparse, visit);
  for (const auto& node : graph.node()) visit_tensors(node, visit);
}

void visit_tensors(const ::onnx::ModelProto& model, const TensorVisitor& visit) {
  visit_tensors(model.graph(), visit);
  for (const auto& function : model.functions()) {
    for (const auto& node : function.node()) visit_tensors(node, visit);
    for (const auto& attribute : function.attribute_proto()) visit_tensors(attribute, visit);
  }
}

Shape shape_of(const TensorProto& tensor) {
  const Shape shape(tensor.dims().begin(), tensor.dims().end());
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; }))
    throw UsageError("the tensor '{}' has a negative size", tensor.name());
  return shape.empty() ? Shape{1} : shape;
}

/// 0 for a type that `values` cannot give.
int element_bytes(const TensorProto& tensor) {
  if (tensor.data_type() == TensorProto::DOUBLE || tensor.data_type() == TensorProto::UINT64) return 8;
  const std::optional<DType> dtype = dtype_of(tensor.data_type());
  return dtype ? size_of(*dtype) : 0;
}

std::string external_entry(const TensorProto& tensor, std::string_view key) {
  const auto found =
      std::ranges::find_if(tensor.external_data(), [&](const auto& entry) { return entry.key() == key; });
  return found == tensor.external_data().end() ? "" : found->value();
}

std::optional<size_t> external_number(const TensorProto& tensor, std::string_view key) {
  const std::string text = external_entry(tensor, key);
  if (text.empty()) return std::nullopt;
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size())
    throw UsageError("the {} of the tensor '{}' is '{}', which is no count of bytes", key, tensor.name(), text);
  return number;
}

bool lies_in(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

/// A model must not make tbench read any file of the machine. A link may lead to where the model itself really is, as
/// in Hugging Face's cache.
fs::path external_file(const fs::path& model, const std::string& location) {
  const fs::path relative = fs::path(location).lexically_normal();
  if (location.empty() || location.find('\0') != std::string::npos)
    throw UsageError("a tensor has external data, and names no file for it");
  if (relative.is_absolute() || *relative.begin() == "..")
    throw UsageError("it names external data in {}, which is outside its folder", location);
  const fs::path file = model.parent_path() / location;
  std::error_code error;
  const fs::path real = fs::canonical(file, error);
  if (error) throw UsageError("its weights are in {}, which is missing; put that file beside it", file.string());
  if (!lies_in(real, fs::canonical(fs::absolute(model).parent_path())) &&
      !lies_in(real, fs::canonical(model).parent_path())) {
    throw UsageError("its external data {} is a link to {}, which is outside its folder", location, real.string());
  }
  return file;
}

/// The elements of a tensor that has no raw bytes, as those bytes would be.
std::string packed_elements(const TensorProto& tensor) {
  std::string bytes;
  const auto append = [&](const auto& field) {
    for (const auto& element : field) bytes.append(reinterpret_cast<const char*>(&element), element_bytes(tensor));
  };
  const int type = tensor.data_type();
  if (type == TensorProto::FLOAT) {
    append(tensor.float_data());
  } else if (type == TensorProto::DOUBLE) {
    append(tensor.double_data());
  } else if (type == TensorProto::INT64) {
    append(tensor.int64_data());
  } else if (type == TensorProto::UINT32 || type == TensorProto::UINT64) {
    append(tensor.uint64_data());
  } else {
    append(tensor.int32_data());  // each narrow type in the low bytes
  }
  return bytes;
}

template <class Element>
HostTensor converted(DType dtype, const Shape& shape, std::string_view bytes) {
  HostTensor values(dtype, shape);
  for (int64_t index = 0; index < values.elements(); ++index) {
    Element element{};
    std::memcpy(&element, &bytes[index * sizeof(Element)], sizeof(Element));
    values.set(index, static_cast<double>(element));
  }
  return values;
}

}  // namespace

std::optional<DType> dtype_of(int element_type) {
  static const std::map<int, DType> types{
      {TensorProto::FLOAT, DType::f32},  {TensorProto::FLOAT16, DType::f16}, {TensorProto::BFLOAT16, DType::bf16},
      {TensorProto::INT8, DType::i8},    {TensorProto::INT16, DType::i16},   {TensorProto::INT32, DType::i32},
      {TensorProto::INT64, DType::i64},  {TensorProto::UINT8, DType::u8},    {TensorProto::UINT16, DType::u16},
      {TensorProto::UINT32, DType::u32}, {TensorProto::BOOL, DType::boolean}};
  const auto found = types.find(element_type);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

std::string type_name(int element_type) {
  if (!TensorProto::DataType_IsValid(element_type)) return fmt::format("type {}", element_type);
  return lower_case(std::string(TensorProto::DataType_Name(element_type)));
}

std::shared_ptr<const ModelFile> ModelFile::open(const fs::path& path) {
  // A sweep asks for one file again and again.
  static std::map<fs::path, std::pair<fs::file_time_type, std::shared_ptr<const ModelFile>>> opened;
  std::error_code unreadable;  // the constructor then says why
  const fs::file_time_type changed = fs::last_write_time(path, unreadable);
  auto& [when, file] = opened[path];
  if (!file || when != changed) file = std::make_shared<ModelFile>(path);
  when = changed;
  return file;
}

ModelFile::ModelFile(const fs::path& path) try : proto_(std::make_shared<::onnx::ModelProto>()), files_{path} {
  const MappedFile file(path);
  for (const auto& [tensor, bytes] : parse_without_weights(file.bytes(), *proto_))
    on_disk_[tensor] = {bytes, file.mapping()};
  std::map<std::string, MappedFile> mapped;
  visit_tensors(*proto_, [&](const TensorProto& tensor) {
    if (tensor.data_location() == TensorProto::EXTERNAL) map_external_data(tensor, mapped);
    const int64_t needed = element_count(shape_of(tensor)) * element_bytes(tensor);
    if (const size_t size = needed > 0 ? stored(tensor).bytes.size() : 0; size != needed) {
      throw UsageError("the tensor '{}' of {} needs {} bytes, and has {}", tensor.name(), shape_text(shape_of(tensor)),
                       needed, size);
    }
  });
} catch (const UsageError& error) {
  throw UsageError("cannot read {}: {}", path.string(), error.what());
}

ModelFile::~ModelFile() = default;

void ModelFile::map_external_data(const TensorProto& tensor, std::map<std::string, MappedFile>& mapped) {
  const std::string location = external_entry(tensor, "location");
  if (!mapped.contains(location)) {
    files_.push_back(external_file(files_[0], location));
    try {
      mapped.try_emplace(location, files_.back());
    } catch (const UsageError& error) {
      throw UsageError("its weights are in {}: {}", files_.back().string(), error.what());
    }
  }
  const std::string_view bytes = mapped.at(location).bytes();
  if (bytes.starts_with(kLfsPointerStart))
    throw UsageError("its external data {} is a Git LFS pointer; fetch the file itself with `git lfs pull`", location);
  const size_t offset = external_number(tensor, "offset").value_or(0);
  const size_t length =
      external_number(tensor, "length").value_or(element_count(shape_of(tensor)) * element_bytes(tensor));
  if (offset > bytes.size() || length > bytes.size() - offset) {
    throw UsageError("its external data {} is cut off: it has {} bytes, and '{}' needs {} from {} on", location,
                     bytes.size(), tensor.name(), length, offset);
  }
  on_disk_[&tensor] = {bytes.substr(offset, length), mapped.at(location).mapping()};
}

ModelFile::Stored ModelFile::stored(const TensorProto& tensor) const {
  if (const auto found = on_disk_.find(&tensor); found != on_disk_.end()) return found->second;
  const auto copy = std::make_shared<std::string>(tensor.has_raw_data() ? tensor.raw_data() : packed_elements(tensor));
  return {*copy, copy};
}

HostTensor ModelFile::values(const TensorProto& tensor) const {
  if (element_bytes(tensor) == 0)
    throw UsageError("the tensor '{}' is {}, which tbench has no type for", tensor.name(),
                     type_name(tensor.data_type()));
  const auto [bytes, owner] = stored(tensor);
  const Shape shape = shape_of(tensor);
  if (std::ssize(bytes) != element_count(shape) * element_bytes(tensor))
    throw UsageError("the tensor '{}' is inside a function, and has external data", tensor.name());
  if (tensor.data_type() == TensorProto::DOUBLE) return converted<double>(DType::f32, shape, bytes);
  if (tensor.data_type() == TensorProto::UINT64) return converted<uint64_t>(DType::i64, shape, bytes);
  const DType dtype = dtype_of(tensor.data_type()).value();
  if (reinterpret_cast<uintptr_t>(bytes.data()) % size_of(dtype) == 0) return {dtype, shape, bytes.data(), owner};
  HostTensor aligned(dtype, shape);  // a file does not align its weights; this copy lasts only while it is loaded
  std::memcpy(aligned.bytes().data(), bytes.data(), bytes.size());
  return aligned;
}

}  // namespace tbench::onnx
