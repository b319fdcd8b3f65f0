#pragma once

// NumPy's .npy files.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "base/host_tensor.hpp"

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

/// A file that is mapped, and never read whole.
class MappedNpy {
 public:
  /// Throws a UsageError that names the file and the cause.
  explicit MappedNpy(const std::filesystem::path& path);

  const NpyArray& array() const { return array_; }
  /// Keeps the file mapped.
  const std::shared_ptr<void>& mapping() const { return mapping_; }
  /// Takes the pages that were read out of this process's resident memory. They stay in the system's cache.
  void release_pages() const;

 private:
  std::shared_ptr<void> mapping_;
  size_t size_ = 0;
  NpyArray array_;
};

/// In C order. Integers and booleans keep their type, and every floating-point type becomes float32.
void write_npy(const std::filesystem::path& path, const HostTensor& tensor);

}  // namespace tbench
