#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backends/host_memory.hpp"

namespace tbench::user {

/// Host buffers with a guard zone on either side, in which a stray write leaves its mark.
class GuardedBuffers {
 public:
  struct Breach {
    size_t buffer;
    bool before;  ///< its start, and not after its end
  };

  /// Only lays them out.
  explicit GuardedBuffers(std::vector<int64_t> sizes);

  int64_t total_bytes() const { return total_bytes_; }
  void allocate();

  std::span<std::byte> operator[](size_t buffer) const {
    return memory_.bytes().subspan(offsets_[buffer], sizes_[buffer]);
  }
  std::optional<Breach> find_breach() const;

 private:
  std::span<std::byte> guard(size_t buffer, bool before) const;

  std::vector<int64_t> sizes_;
  std::vector<int64_t> offsets_;
  int64_t total_bytes_ = 0;
  HostMemory memory_;
};

}  // namespace tbench::user
