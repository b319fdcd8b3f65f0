#pragma once

// The dynamic loader passes over a path that it cannot use, so a race of two builds would time one of them twice.

#include <filesystem>
#include <string>
#include <vector>

#include "base/params.hpp"

namespace tbench {

/// Throws unless this process has loaded each library in the LD_PRELOAD of the case's `env`.
void require_preloaded(const Params& params);

/// For a command that starts in `folder`: throws unless each path in that LD_PRELOAD is a file.
void require_preload_files(const Params& params, const std::filesystem::path& folder);

/// A warning for each folder in the LD_LIBRARY_PATH of the case's `env` that is not there. Throws if none is
/// there, or if the first is not and `versus` races that variable.
std::vector<std::string> missing_library_folders(const Params& params, const std::filesystem::path& folder = {});

/// Whether a program's output has the loader's complaint of a library that it left out.
bool tells_of_failed_preload(std::string_view output);

}  // namespace tbench
