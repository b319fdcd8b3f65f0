#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "suite/case.hpp"

namespace tbench {

/// A key that is overridden in every case that takes it.
struct Override {
  std::string key;
  /// As a suite would write it, so it may be a sweep.
  std::string value;
  /// How errors name it, such as `--set threads`.
  std::string flag;
};

/// What a command line asks for.
struct Selection {
  /// Files, or names of shipped suites.
  std::vector<std::string> suites;
  /// Cases with no file, in YAML. They follow those of the files.
  std::vector<std::string> cases;
  /// Globs. A case stays if any matches its name or id, or if it is the `versus` control of one that stays.
  std::vector<std::string> filters;
  /// The last one of a key wins.
  std::vector<Override> overrides;
};

struct Suite {
  /// The names of the selected suites, joined by `+`.
  std::string name;
  /// At least one, in suite order.
  std::vector<Case> cases;
  /// Every suite file that was read, included ones too, as absolute paths.
  std::vector<std::filesystem::path> files;
};

/// Whether a glob of `filters` keeps the case with this name and id.
bool filter_selects(const std::string& glob, const std::string& name, const std::string& id);

/// Reads, validates and expands. Throws one UsageError with a line for each mistake, `file:line:column: key: ...`.
Suite load_suite(const Selection& selection);

}  // namespace tbench
