#pragma once

#include <cstddef>
#include <span>

namespace tbench {

/// Puts the memory out of every CPU's caches, and returns when that is done.
void flush_from_caches(std::span<const std::byte> memory);

}  // namespace tbench
