#pragma once

// benchdnn's lists of problems, and its batch files, which add options and name other files.

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "capture/inventory.hpp"

namespace tbench::capture {

/// Gives the text of a file that `--batch` names. Throws a UsageError.
using BatchReader = std::function<std::string(const std::filesystem::path&)>;

/// `kind` is what problems are until a line names a driver; without it, that is the name of the file's folder.
/// Throws a UsageError with the file and the line.
void read_problem_list(std::string_view text, const std::filesystem::path& file, std::string_view kind,
                       const BatchReader& read_batch, Inventory& inventory);

}  // namespace tbench::capture
