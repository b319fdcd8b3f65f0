#pragma once

// The files that a suite names, each once, so that no output is written over them.

#include <filesystem>
#include <vector>

#include "suite/suite.hpp"

namespace tbench {

/// Its own files, its data sets and its kernels' libraries.
std::vector<std::filesystem::path> files_read_by(const Suite& suite);
std::vector<std::filesystem::path> logs_of(const Suite& suite);

}  // namespace tbench
