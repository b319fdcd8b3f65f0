#pragma once

#include <filesystem>
#include <functional>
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
  /// Gives the path to take for an absolute one that a case names. May be empty.
  std::function<std::filesystem::path(const std::filesystem::path&)> stand_in;
};

struct Suite {
  /// The names of the selected suites, joined by `+`.
  std::string name;
  /// At least one, in suite order.
  std::vector<Case> cases;
  /// Every suite file that was read, included ones too, as absolute paths.
  std::vector<std::filesystem::path> files;
};

/// What must be known of a suite before the files that its cases name exist.
struct SuiteSources {
  std::vector<std::filesystem::path> files;  ///< as in Suite
  std::vector<std::string> builds;           ///< each file's `build`, once
};

/// Throws as `load_suite` does, for the mistakes that it meets.
SuiteSources read_sources(const Selection& selection);

/// Whether a glob of `filters` keeps the case with this name and id.
bool filter_selects(const std::string& glob, const std::string& name, const std::string& id);

/// Reads, validates and expands. Throws one UsageError with a line for each mistake, `file:line:column: key: ...`.
Suite load_suite(const Selection& selection);

}  // namespace tbench
