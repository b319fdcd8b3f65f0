#include "suite/shipped.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "suite/yaml/mistakes.hpp"

namespace tbench::suite {
namespace {

namespace fs = std::filesystem;

/// The build links this to `configs`, so that a build folder looks like an installation.
fs::path shipped_folder() { return program_folder().parent_path() / "share/tbench/suites"; }

}  // namespace

std::vector<std::string> shipped_suites() {
  std::vector<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& file : fs::directory_iterator(shipped_folder(), absent)) {
    if (file.path().extension() == ".yaml") names.push_back(file.path().stem().string());
  }
  std::ranges::sort(names);
  return names;
}

std::string shipped_summary(const std::string& name) {
  const std::string text = read_file_if_present(shipped_folder() / (name + ".yaml")).value_or("");
  if (!text.starts_with("# ")) return "";
  return text.substr(2, std::min({text.find('\n'), text.find(". "), text.find(".\n"), text.find(": ")}) - 2);
}

fs::path suite_file(const std::string& argument) {
  std::error_code error;
  const fs::file_status status = fs::status(argument, error);
  if (status.type() != fs::file_type::not_found && !fs::is_directory(status)) return argument;
  const std::vector<std::string> shipped = shipped_suites();
  if (std::ranges::count(shipped, argument) > 0) return fs::canonical(shipped_folder() / (argument + ".yaml"));
  if (fs::is_directory(status)) return argument;

  for (const char* extension : {".yaml", ".yml"}) {
    if (fs::exists(argument + extension, error)) {
      throw UsageError("there is no such file; did you mean {}{}?", argument, extension);
    }
  }
  const std::vector<std::string_view> names(shipped.begin(), shipped.end());
  const std::string otherwise =
      names.empty() ? "check the path" : "check the path, or name a shipped suite: " + listed(names);
  throw UsageError("there is no such file; {}", suggestion(fs::path(argument).stem().string(), names, otherwise));
}

}  // namespace tbench::suite
