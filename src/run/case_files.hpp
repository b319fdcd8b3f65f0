#pragma once

// The files that a suite names, each once, so that no output is written over them.

#include <filesystem>
#include <optional>
#include <vector>

#include "suite/suite.hpp"

namespace tbench {

/// The library of a user's kernel, if the case has one.
std::optional<std::filesystem::path> library_of(const Params& params);

/// Its own files, its kernels' libraries, the files that its cases name, and tbench itself.
std::vector<std::filesystem::path> files_read_by(const Suite& suite);
std::vector<std::filesystem::path> logs_of(const Suite& suite);

/// The files that `--save-tensors` has left in `folder`, and would replace or remove.
std::vector<std::filesystem::path> tensors_saved_in(const std::filesystem::path& folder);

}  // namespace tbench
