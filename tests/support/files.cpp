#include "support/files.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "base/error.hpp"

namespace tbench::test {

namespace fs = std::filesystem;

fs::path source_folder() { return TBENCH_SOURCE_DIR; }
fs::path build_folder() { return TBENCH_BINARY_DIR; }

std::string file_text(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error("cannot read {}", path.string());
  return {std::istreambuf_iterator<char>(file), {}};
}

ScratchFolder::ScratchFolder() {
  std::string name = fs::temp_directory_path() / "tbench test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot make {}", name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path ScratchFolder::write(const fs::path& name, std::string_view content) const {
  fs::path path = path_ / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

}  // namespace tbench::test
