#include "suite/expand/document.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "suite/keys/key_table.hpp"
#include "suite/limits.hpp"

namespace tbench::suite {
namespace {

constexpr char kResultsFile[] = "this is a results file and not a suite; give it to `tbench report` or `compare`";

/// Looks only at the start, since results may be far larger than a suite.
void refuse_results(std::string_view text, const Source& source) {
  const std::string_view start = trimmed(text.substr(0, 200));
  if (!start.starts_with('{') || start.find("\"tbench-results\"") == std::string_view::npos) return;
  throw Mistake({&source, 1, 1}, kResultsFile);
}

void check_top_level(const Yaml& root, Mistakes& mistakes) {
  constexpr std::string_view kExample = "a suite lists its cases, as in `cases: [{op: relu, shape: 1024}]`";
  if (root.is_empty()) throw Mistake(root.place, "the file is empty; {}, and `tbench init` writes one", kExample);
  if (!root.is_mapping()) throw Mistake(root.place, "the file holds {}; {}", described(root), kExample);
  if (const Yaml* format = root.find("format"); format && format->text.starts_with("tbench-")) {
    throw Mistake(format->place, kResultsFile);
  }
  constexpr std::string_view kKeys[] = {"name", "defaults", "include", "cases", "build"};
  const size_t earlier = mistakes.count();
  for (const Yaml::Entry& entry : root.entries) {
    const std::string& key = entry.key->text;
    if (std::ranges::count(kKeys, key) > 0 || key.starts_with("x-") || key == "$schema") continue;
    if (is_case_key(key)) {
      mistakes.add(entry.key->place, key, "this is a key of a case; move it under `defaults`, or into one of `cases`");
    } else {
      refuse_key(entry, kKeys, "a suite", mistakes);
    }
  }
  if (mistakes.count() == earlier && !root.find("cases") && !root.find("include")) {
    mistakes.add(root.place, "", fmt::format("there are no cases; {}", kExample));
  }
}

std::string read_suite_file(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) {
    throw UsageError("this is a folder; name the files in it, as in {}", (path / "*.yaml").string());
  }
  if (const auto size = std::filesystem::file_size(path, error); !error && size > kMaxSuiteBytes) {
    throw UsageError("the file is past the limit of {} MB; if it is a suite, use sweeps or split it",
                     kMaxSuiteBytes / kMegabyte);
  }
  return read_file(path, kMaxSuiteBytes);
}

}  // namespace

const Yaml& read_document(const std::filesystem::path& path, const Source& source, YamlStore& store,
                          Mistakes& mistakes) {
  std::string text = as_utf8(read_suite_file(path));
  refuse_results(text, source);
  const Yaml& root = store.parse(std::move(text), source, mistakes);
  check_top_level(root, mistakes);
  return root;
}

}  // namespace tbench::suite
