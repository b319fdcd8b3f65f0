#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace tbench {

/// All of a file or pipe. Throws a UsageError that names the path and the cause, also past `max_bytes`.
std::string read_file(const std::filesystem::path& path, size_t max_bytes = std::numeric_limits<size_t>::max());

/// For files that may well be absent, such as those of /proc and /sys.
std::optional<std::string> read_file_if_present(const std::filesystem::path& path);

/// Readers see the old content or all of the new, whatever goes wrong. Makes missing folders, writes through a symbolic
/// link, and keeps an existing file's permissions. A stream is simply written to. Throws an Error.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Whether `path` is a device, a pipe or a name for an open descriptor, such as /dev/stdout: it cannot be rewritten.
bool is_stream(const std::filesystem::path& path);

/// Throws a UsageError if `write_file` would fail. Changes nothing.
void check_writable(const std::filesystem::path& path);

/// Whether two paths name one file, which need not exist yet.
bool same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// $TBENCH_CACHE, or `tbench` in $XDG_CACHE_HOME or ~/.cache. It may not exist, nor be writable.
std::filesystem::path cache_folder();

/// The running program's own file, and its folder.
std::filesystem::path program_file();
std::filesystem::path program_folder();

/// Where the modules that the program loads are: ../lib/tbench from its folder.
std::filesystem::path module_folder();

}  // namespace tbench
