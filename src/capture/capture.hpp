#pragma once

// `tbench import`: from what other tools recorded to a suite. docs/workloads.md gives the formats.

#include <filesystem>
#include <streambuf>
#include <string_view>

#include "capture/inventory.hpp"
#include "capture/onednn/problem_list.hpp"

namespace tbench::capture {

struct Recording {
  std::filesystem::path file;
  std::streambuf& content;
  /// The first part of that, which tells its format.
  std::string_view start;
};

/// Adds its calls to `inventory`, and says what it was. `kind` and `read_batch` are for benchdnn's lists.
/// Throws a UsageError that names the file.
std::string_view read_recording(const Recording& recording, std::string_view kind, const BatchReader& read_batch,
                                Inventory& inventory);
/// The same for a file on disk, or `-`.
std::string_view read_recording(const std::filesystem::path& file, std::string_view kind, Inventory& inventory);

}  // namespace tbench::capture
