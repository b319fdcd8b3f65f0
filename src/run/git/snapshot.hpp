#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "run/git/repository.hpp"

namespace tbench {

/// The files of a commit, or of the working tree, with those of the submodules.
struct Snapshot {
  /// A file that the working tree has otherwise than the commit, or no longer.
  struct Change {
    std::filesystem::path path;
    bool is_tracked = true;
  };

  Repository repository;
  std::string commit;
  std::filesystem::path place;  ///< of a submodule, in its parent
  std::vector<Change> changes;
  std::vector<Snapshot> submodules;

  /// Both throw an Error that says what to fetch, if a submodule lacks its commit.
  static Snapshot of_commit(const Repository& repository, const std::string& commit);
  /// With the files that git neither tracks nor ignores, but for those in or among `left_out`, and for machine code,
  /// which some earlier build left.
  static Snapshot of_working_tree(const Repository& repository, std::span<const std::filesystem::path> left_out);

  /// Differs between any two that would write other files.
  std::string identity() const;
  /// Makes `folder` a repository of its own that holds these files, and borrows the user's objects.
  void write_to(const std::filesystem::path& folder) const;
};

/// Whether `path` is `folder` or below it, by their names alone.
bool lies_within(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Whether it is a program, a library or an object file.
bool is_machine_code(const std::filesystem::path& file);

}  // namespace tbench
