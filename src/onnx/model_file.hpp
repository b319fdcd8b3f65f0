#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/host_tensor.hpp"
#include "base/mapped_file.hpp"

namespace onnx {
class ModelProto;
class TensorProto;
}  // namespace onnx

namespace tbench::onnx {

/// tbench's type for a `TensorProto::DataType`, if it has one.
std::optional<DType> dtype_of(int element_type);
/// Such as "float16", for messages.
std::string type_name(int element_type);

/// An ONNX file. The large weights of its main graph stay on disk: `proto` lacks their bytes, and `values` maps them.
class ModelFile {
 public:
  /// Throws a UsageError that names the file and the cause, also where external data is missing, cut off or outside
  /// the model's folder. Opening an unchanged file again costs nothing.
  static std::shared_ptr<const ModelFile> open(const std::filesystem::path& path);

  explicit ModelFile(const std::filesystem::path& path);
  ~ModelFile();

  const ::onnx::ModelProto& proto() const { return *proto_; }
  /// The model's own file, then those of its external data.
  const std::vector<std::filesystem::path>& files() const { return files_; }

  /// Of a tensor with at least one element. A scalar has the shape {1}, float64 becomes `f32`, and uint64 `i64`.
  /// Throws a UsageError for any other type that tbench lacks.
  HostTensor values(const ::onnx::TensorProto& tensor) const;

 private:
  struct Stored {
    std::string_view bytes;
    std::shared_ptr<void> owner;
  };

  void map_external_data(const ::onnx::TensorProto& tensor, std::map<std::string, MappedFile>& mapped);
  Stored stored(const ::onnx::TensorProto& tensor) const;

  std::shared_ptr<::onnx::ModelProto> proto_;
  std::vector<std::filesystem::path> files_;
  std::map<const ::onnx::TensorProto*, Stored> on_disk_;
};

}  // namespace tbench::onnx
