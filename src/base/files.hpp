#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tbench {

/// For results files and kernels' libraries, as the manual states.
constexpr size_t kLargestFileBytes = 2'000'000'000;

/// All of a file or pipe. Throws a UsageError that names the path and the cause, also past `max_bytes`.
std::string read_file(const std::filesystem::path& path, size_t max_bytes = kLargestFileBytes);

/// For files that may well be absent, such as those of /proc and /sys.
std::optional<std::string> read_file_if_present(const std::filesystem::path& path);

/// Readers see the old content or all of the new, whatever goes wrong. Makes missing folders, writes through a symbolic
/// link, and keeps an existing file's permissions. A stream is simply written to. Throws an Error.
/// For a named pipe that nobody reads it says so on stderr and waits, or else throws.
void write_file(const std::filesystem::path& path, std::string_view content, bool may_wait = true);

/// Puts a copy with the same permissions on disk in place of `to`. Throws an Error, and then leaves no part of one.
void copy_to_disk(const std::filesystem::path& from, const std::filesystem::path& to);

/// FILE.previous, which keeps a finished run's output while FILE holds that of an unfinished one.
std::filesystem::path previous_of(const std::filesystem::path& file);

/// Whether `path` is a device, a pipe or a name for an open descriptor, such as /dev/stdout: it cannot be rewritten.
bool is_stream(const std::filesystem::path& path);
/// Whether an output's path is `-`, /dev/stdout or the like.
bool is_stdout(const std::filesystem::path& path);

/// Throws a UsageError if `write_file` would fail. Changes nothing.
void check_writable(const std::filesystem::path& path);

/// Whether two paths name one file, which need not exist yet.
bool same_file(const std::filesystem::path& a, const std::filesystem::path& b);
bool is_among(const std::filesystem::path& file, std::span<const std::filesystem::path> files);

/// $TBENCH_CACHE, or `tbench` in $XDG_CACHE_HOME or ~/.cache. It may not exist, nor be writable.
std::filesystem::path cache_folder();

/// The running program's own file, and its folder.
std::filesystem::path program_file();
std::filesystem::path program_folder();
/// For a worker that an interpreter has loaded, before it starts any thread.
void set_program_file(std::filesystem::path file);

/// Where the modules that the program loads are: ../lib/tbench from its folder.
std::filesystem::path module_folder();

}  // namespace tbench
