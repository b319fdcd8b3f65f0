#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "run/git/snapshot.hpp"

namespace tbench {

/// Its message ends in the build's last output.
class BuildFailure : public Error {
 public:
  using Error::Error;
};

struct BuildSettings {
  std::vector<std::string> commands;
  bool quiet = false;
  bool verbose = false;  ///< copies the build's output to stderr
};

/// A snapshot that was built in a folder of its own in the cache. Each starts empty: a build on top of another commit's
/// would miss what its rules don't track, such as a changed flag. No tbench removes the folder while this lives.
class Checkout {
 public:
  /// Messages call it `title`. Throws a BuildFailure, an Error or Interrupted.
  Checkout(const Snapshot& snapshot, const BuildSettings& settings, std::string title);

  const std::filesystem::path& root() const { return root_; }
  const std::string& title() const { return title_; }

 private:
  void make(const Snapshot& snapshot, const BuildSettings& settings) const;
  void build(const std::string& command, int log, bool echo) const;

  std::filesystem::path root_;
  std::string title_;
  Descriptor lock_;
};

}  // namespace tbench
