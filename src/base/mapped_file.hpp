#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace tbench {

/// How the text begins that Git LFS leaves in place of a large file.
constexpr std::string_view kLfsPointerStart = "version https://git-lfs";

/// A file that is mapped, and never read whole. Copies share the mapping.
class MappedFile {
 public:
  /// Throws a UsageError with the cause alone, such as "it is empty".
  explicit MappedFile(const std::filesystem::path& path);

  std::string_view bytes() const { return {static_cast<const char*>(mapping_.get()), size_}; }
  /// Keeps the file mapped.
  const std::shared_ptr<void>& mapping() const { return mapping_; }
  /// Takes the pages that were read out of this process's resident memory. They stay in the system's cache.
  void release_pages() const;

 private:
  std::shared_ptr<void> mapping_;
  size_t size_ = 0;
};

}  // namespace tbench
