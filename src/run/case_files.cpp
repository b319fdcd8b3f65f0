#include "run/case_files.hpp"

#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/user_code.hpp"
#include "run/supervisor/named_files.hpp"

namespace tbench {
namespace {

namespace fs = std::filesystem;

/// The files that `--save-tensors` has left in `folder`, and would replace or remove.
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

}  // namespace

std::optional<fs::path> library_of(const Params& params) {
  const std::optional<UserFunction> function = timed_function(params);
  return function ? std::optional(function->file) : std::nullopt;
}

std::vector<fs::path> files_read_by(const Suite& suite) {
  std::set<fs::path> files(suite.files.begin(), suite.files.end());
  files.insert(program_file());
  std::set<std::string> seen;
  for (const Case& one : suite.cases) {
    if (const std::optional<fs::path> library = library_of(one.params)) files.insert(*library);
    // The cases of a sweep mostly name the same files, and looking for them is slow.
    Json naming;
    for (const char* key : {"model", "runtime", "data", "reference", "env", "cwd", "setup", "command", "teardown"})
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

void check_logs(const Suite& suite, std::span<const fs::path> in_use, bool are_written_here) {
  for (const fs::path& log : logs_of(suite)) {
    if (are_written_here) check_writable(log);
    if (is_among(log, in_use))
      throw UsageError("the log {} is an input of this run; choose another file", log.string());
  }
}

void check_tensor_folder(const fs::path& folder, std::span<const fs::path> in_use) {
  check_writable(folder / "0/in0.npy");
  for (const fs::path& saved : tensors_saved_in(folder)) {
    if (!is_among(saved, in_use)) continue;
    throw UsageError("--save-tensors could overwrite {}, an input of this run. Choose another folder", saved.string());
  }
}

}  // namespace tbench
