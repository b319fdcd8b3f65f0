#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/params.hpp"

namespace tbench {

struct NamedFile {
  std::string place;  ///< such as `data.x`, or `command[1]` for the second word of the command
  std::filesystem::path path;
};

/// The regular files on this host that a case names: its data, those in `env`, and the words of its commands as files
/// in their folder and as programs on PATH. What a shell or the program itself works out cannot be known.
std::vector<NamedFile> files_named_by(const Params& params);

}  // namespace tbench
