#pragma once

// The files that a suite names, each once, so that no output is written over them.

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "suite/suite.hpp"

namespace tbench {

/// The library or Python file of a user's kernel, if the case has one.
std::optional<std::filesystem::path> library_of(const Params& params);

/// Its own files, its kernels' libraries, the files that its cases name, and tbench itself.
std::vector<std::filesystem::path> files_read_by(const Suite& suite);
std::vector<std::filesystem::path> logs_of(const Suite& suite);

/// Both throw a UsageError if a file cannot be written, or would replace one of `in_use`.
void check_logs(const Suite& suite, std::span<const std::filesystem::path> in_use, bool are_written_here);
void check_tensor_folder(const std::filesystem::path& folder, std::span<const std::filesystem::path> in_use);

}  // namespace tbench
