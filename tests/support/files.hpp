#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tbench::test {

std::filesystem::path source_folder();
std::filesystem::path build_folder();

std::string file_text(const std::filesystem::path& path);

/// A new folder, with a space in its name, that is removed with the object.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  /// Writes a file, making its folders, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace tbench::test
