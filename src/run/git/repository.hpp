#pragma once

// The user's repository, through the `git` program. Nothing here writes to its files, index, branches or stash.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "results/result.hpp"

namespace tbench {

/// `command` without the variables, such as GIT_DIR in a hook, that would point git at another repository.
std::vector<std::string> outside_git_hooks(std::vector<std::string> command);

struct Repository {
  std::filesystem::path root;  ///< of the working tree, with no symbolic link in it
  std::filesystem::path git_folder;

  /// Throws a UsageError with what git says, if no repository holds `folder`.
  static Repository around(const std::filesystem::path& folder);

  /// With `index`, git uses that file in place of the repository's own.
  ProcessOutput try_git(std::vector<std::string> arguments, const std::filesystem::path& index = {}) const;
  /// What it prints, without the last line's end. Throws an Error with git's complaint.
  std::string git(std::vector<std::string> arguments, const std::filesystem::path& index = {}) const;
  /// The file or folder that git calls `name`, such as `objects`.
  std::filesystem::path git_path(const std::string& name) const;

  bool is_shallow() const;
  bool has_commit(const std::string& name) const;
  /// The full hash of a branch, tag or the like. `NAME...` is the commit at which HEAD left NAME. Throws a UsageError
  /// that says what to fetch.
  std::string commit_named(const std::string& name) const;

  Revision revision_of(const std::string& commit) const;
  Revision working_revision() const;

  /// Commits from `first` to `last`, each a parent of the next, along first parents where there is a choice. Empty
  /// unless `last` descends from `first`.
  std::vector<std::string> line_of_descent(const std::string& first, const std::string& last) const;
  std::vector<std::string> parents_of(const std::string& commit) const;
  std::optional<std::string> merge_base(const std::string& one, const std::string& other) const;
};

/// Nothing without git, outside a repository, or before its first commit.
std::optional<Revision> revision_around(const std::filesystem::path& folder);

}  // namespace tbench
