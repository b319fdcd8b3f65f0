#pragma once

#include <cstdint>

#include "base/error.hpp"

namespace tbench {

/// Calls `work` with an unsigned integer of so many bytes, for code that moves elements of any dtype.
auto with_word_of(int bytes, const auto& work) {
  if (bytes == 1) return work(uint8_t{});
  if (bytes == 2) return work(uint16_t{});
  if (bytes == 4) return work(uint32_t{});
  if (bytes == 8) return work(uint64_t{});
  throw Error("elements of {} bytes cannot be moved one by one", bytes);
}

}  // namespace tbench
