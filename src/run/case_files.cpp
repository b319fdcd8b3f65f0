#include "run/case_files.hpp"

#include <set>

#include "base/files.hpp"
#include "base/json_fields.hpp"
#include "run/supervisor/named_files.hpp"

namespace tbench {

namespace fs = std::filesystem;

std::optional<fs::path> library_of(const Params& params) {
  const std::string impl = params.has("impl") ? params.text("impl") : "";
  const size_t colon = impl.rfind(':');
  return colon == std::string::npos ? std::nullopt : std::optional<fs::path>(impl.substr(0, colon));
}

std::vector<fs::path> files_read_by(const Suite& suite) {
  std::set<fs::path> files(suite.files.begin(), suite.files.end());
  files.insert(program_file());
  std::set<std::string> seen;
  for (const Case& one : suite.cases) {
    if (const std::optional<fs::path> library = library_of(one.params)) files.insert(*library);
    // The cases of a sweep mostly name the same files, and looking for them is slow.
    Json naming;
    for (const char* key : {"data", "env", "cwd", "setup", "command", "teardown"})
      naming.push_back(one.params.json().value(key, Json()));
    if (!seen.insert(json_text(naming)).second) continue;
    for (NamedFile& file : files_named_by(one.params)) files.insert(std::move(file.path));
  }
  return {files.begin(), files.end()};
}

std::vector<fs::path> logs_of(const Suite& suite) {
  std::set<fs::path> logs;
  for (const Case& one : suite.cases) {
    if (one.params.has("log")) logs.insert(one.params.text("log"));
  }
  return {logs.begin(), logs.end()};
}

std::vector<fs::path> tensors_saved_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const fs::path& numbered : fs::directory_iterator(folder, absent)) {
    if (numbered.filename().string().find_first_not_of("0123456789") != std::string::npos) continue;
    for (const fs::path& file : fs::recursive_directory_iterator(numbered, absent)) {
      const std::string name = file.filename();
      if (name.ends_with(".npy") && (name.starts_with("in") || name.starts_with("out"))) files.push_back(file);
    }
  }
  return files;
}

}  // namespace tbench
