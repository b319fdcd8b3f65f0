#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace tbench {

/// Puts the memory out of every CPU's caches, and returns when that is done.
void flush_from_caches(std::span<const std::byte> memory);

/// The same for all memory that this process can write, and its mappings of `files`. It is for a library that does not
/// say where its tensors are. No other thread may unmap memory meanwhile.
void flush_process_from_caches(std::span<const std::filesystem::path> files);

}  // namespace tbench
