#pragma once

// What a result keeps of the files that its case read, so that `--resume` can tell that one has changed.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/params.hpp"
#include "results/execution.hpp"

namespace tbench {

/// For `fingerprints_differ`. Any file may hold a password, so this is no plain hash. It is the size and the time of
/// the last change where the file is too large to read between two cases.
std::string file_fingerprint(const std::filesystem::path& path);

/// Made before a case runs, to tell afterwards which of the files that it names are its inputs.
class InputWatch {
 public:
  explicit InputWatch(const Params& params);

  /// Those that the case did not write to, and programs, which its setup may have built.
  std::vector<InputFile> inputs() const;

 private:
  Params params_;
  std::map<std::string, std::string> stamps_;  ///< by place
};

}  // namespace tbench
