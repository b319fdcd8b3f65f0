#pragma once

#include <memory>
#include <vector>

#include "suite/suite.hpp"
#include "suite/yaml/yaml.hpp"

namespace tbench::suite {

/// A key with its value as written, which may be a sweep.
struct WrittenKey {
  Yaml::Entry written;
  /// The higher wins. A file's defaults have its depth of inclusion.
  int precedence = 0;
  /// For a flag: the precedence of what it overrides, or 0.
  int replaces = 0;

  static constexpr int kCase = 1000;
  static constexpr int kRow = 1001;
  static constexpr int kFlag = 1002;

  const std::string& name() const { return written.key->text; }
  /// Whether it was written for this very case, so that it is a mistake if the case does not take it.
  bool is_own() const { return precedence == kCase || precedence == kRow; }
};

/// One item of a suite's `cases`.
struct Entry {
  const Yaml* mapping;
  /// One for each key, those of including files first.
  std::shared_ptr<const std::vector<WrittenKey>> defaults;
};

struct Entries {
  std::string name;
  std::vector<Entry> entries;
  /// One for each key.
  std::vector<WrittenKey> overrides;
  std::vector<std::filesystem::path> files;
  std::vector<std::string> builds;
};

/// Reads the selection's files, those that they include, and its flags.
Entries read_entries(const Selection& selection, YamlStore& store, Mistakes& mistakes);

}  // namespace tbench::suite
