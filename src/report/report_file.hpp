#pragma once

#include <filesystem>
#include <string_view>

namespace tbench {

/// Writes a report of any format but JSON to disk. That of a stopped run first saves a finished one as FILE.previous,
/// which goes once a finished one has taken its place again. Throws an Error, and then leaves the file as it was.
void replace_report(const std::filesystem::path& file, std::string_view text, bool is_stopped);

}  // namespace tbench
