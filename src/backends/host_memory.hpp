#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace tbench {

/// Zeroed, page-aligned memory whose pages are all present, so that no page fault falls into the timed region.
/// It asks for huge pages, which make cache conflicts the same from run to run.
class HostMemory {
 public:
  HostMemory() = default;
  /// Throws an Error if the system refuses.
  explicit HostMemory(int64_t bytes);

  std::byte* data() const { return bytes_.data(); }
  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::shared_ptr<void> mapping_;
  std::span<std::byte> bytes_;
};

}  // namespace tbench
