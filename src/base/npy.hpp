#pragma once

// NumPy's .npy files.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "base/shape.hpp"

namespace tbench {

/// A view of the array in a file's bytes.
struct NpyArray {
  Shape shape;
  Shape strides;  ///< in elements; they carry C or Fortran order
  std::string_view data;
  int element_size = 0;
  /// Converts one element, whatever its type and byte order.
  float (*convert)(const char* element) = nullptr;

  float at(int64_t offset) const { return convert(&data[offset * element_size]); }
};

/// Takes booleans, integers and floats of either byte order. Throws a UsageError that says what is wrong.
NpyArray parse_npy(std::string_view bytes);

/// A file that is mapped, and never read whole.
class MappedNpy {
 public:
  /// Throws a UsageError that names the file and the cause.
  explicit MappedNpy(const std::filesystem::path& path);

  const NpyArray& array() const { return array_; }
  /// Takes the pages that were read out of this process's resident memory. They stay in the system's cache.
  void release_pages() const;

 private:
  std::shared_ptr<void> mapping_;
  size_t size_ = 0;
  NpyArray array_;
};

/// As float32, in C order.
void write_npy(const std::filesystem::path& path, const Shape& shape, std::span<const float> values);

}  // namespace tbench
