#pragma once

// NumPy's .npy files.

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "base/host_tensor.hpp"
#include "base/mapped_file.hpp"

namespace tbench {

/// A view of the array in a file's bytes.
struct NpyArray {
  Shape shape;
  Shape strides;  ///< in elements; they carry C or Fortran order
  std::string_view data;
  int element_size = 0;
  /// NumPy's name for the type, such as "f4", where the byte order is this machine's.
  std::string_view native_code;
  /// Converts one element, whatever its type and byte order.
  double (*convert)(const char* element) = nullptr;

  double at(int64_t offset) const { return convert(&data[offset * element_size]); }
};

/// Takes booleans, integers and floats of either byte order. Throws a UsageError that says what is wrong.
NpyArray parse_npy(std::string_view bytes);

class MappedNpy {
 public:
  /// Throws a UsageError that names the file and the cause.
  explicit MappedNpy(const std::filesystem::path& path);

  const NpyArray& array() const { return array_; }
  const MappedFile& file() const { return file_; }

 private:
  MappedFile file_;
  NpyArray array_;
};

/// A copy of row-major elements of the type that NumPy calls `code`, such as "f8". A type that tbench lacks becomes the
/// nearest: `f32` or `i64`. A scalar gets the shape {1}. Throws an Error for what is no real number.
HostTensor tensor_of_npy_type(std::string_view code, Shape shape, const void* data);

/// In C order. Integers and booleans keep their type, and every floating-point type becomes float32.
void write_npy(const std::filesystem::path& path, const HostTensor& tensor);

}  // namespace tbench
