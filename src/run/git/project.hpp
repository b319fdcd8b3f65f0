#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "run/git/checkout.hpp"
#include "suite/suite.hpp"

namespace tbench {

struct ProjectFlags {
  std::optional<std::string> build;
  bool quiet = false;
  bool verbose = false;
};

/// The working tree's suite, with the repository that holds it and the commands that build that.
class Project {
 public:
  /// Throws a UsageError, also for the mistakes of a suite that no build can mend.
  Project(Selection selection, const ProjectFlags& flags);

  const Repository& repository() const { return repository_; }

  /// Both throw as Checkout does. `outputs` are what this run writes, and so no part of the working tree.
  Checkout check_out(const Revision& revision) const;
  Checkout check_out_working_tree(std::span<const std::filesystem::path> outputs) const;

  /// Its cases name the working tree's paths, though a file may exist only in `newest`. Throws a UsageError if no case
  /// depends on the repository, or if one names a program or library that `newest` lacks.
  Suite suite_for(const Checkout& newest) const;

 private:
  Selection selection_;
  Repository repository_;
  BuildSettings build_;
};

}  // namespace tbench
