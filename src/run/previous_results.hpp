#pragma once

#include <filesystem>
#include <span>

namespace tbench {

/// A run writes to the file of --json from its start. This keeps a finished run's file as FILE.previous meanwhile.
class PreviousResults {
 public:
  /// Makes the copy, unless `file` is empty, absent or of a run that was itself stopped. The copy is never put in place
  /// of one of `in_use`, which is a UsageError, nor removed if it is one.
  PreviousResults(const std::filesystem::path& file, std::span<const std::filesystem::path> in_use);

  /// For when the new run's file is complete.
  void discard() const;
  /// For when it is not: says on stderr where the earlier results are.
  void mention() const;

 private:
  std::filesystem::path copy_;  ///< empty if there is none
};

}  // namespace tbench
