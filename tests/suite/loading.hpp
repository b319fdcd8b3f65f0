#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "suite/suite.hpp"
#include "support/files.hpp"

namespace tbench::test {

using Texts = std::vector<std::string>;

/// The cases of a file with this text, under the flags of `selection`.
inline std::vector<Case> cases_of(std::string_view text, Selection selection = {}) {
  const ScratchFolder folder;
  selection.suites = {folder.write("suite.yaml", text).string()};
  return load_suite(selection).cases;
}

/// The cases of a `--case`.
inline std::vector<Case> cases_from(const std::string& text) { return load_suite({.cases = {text}}).cases; }
inline Case case_from(const std::string& text) { return cases_from(text).at(0); }

/// What the selection is refused with.
inline std::string refusal_of(const Selection& selection) try {
  load_suite(selection);
  return "(accepted)";
} catch (const UsageError& error) {
  return error.what();
}

inline std::string refusal_of_file(std::string_view text, Selection selection = {}) {
  const ScratchFolder folder;
  selection.suites = {folder.write("suite.yaml", text).string()};
  return refusal_of(selection);
}

inline Selection setting(const std::string& key, const std::string& value) {
  return {.overrides = {{key, value, "--set " + key}}};
}

inline Texts each(const std::vector<Case>& cases, std::string Case::* field) {
  Texts all;
  for (const Case& one : cases) all.push_back(one.*field);
  return all;
}

}  // namespace tbench::test
