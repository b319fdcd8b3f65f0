#include "backends/user/guarded_buffers.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace tbench::user {
namespace {

constexpr int64_t kGuardBytes = 1024;
constexpr int64_t kPageBytes = 4096;

/// NaN in every floating-point dtype, so that a stray read spoils the output too. No arithmetic makes these bits.
const std::array<uint16_t, kGuardBytes / 2> kPattern = [] {
  std::array<uint16_t, kGuardBytes / 2> pattern{};
  pattern.fill(0x7fa5);
  return pattern;
}();

int64_t whole_pages(int64_t bytes) { return (bytes + kPageBytes - 1) / kPageBytes * kPageBytes; }

}  // namespace

GuardedBuffers::GuardedBuffers(std::vector<int64_t> sizes) : sizes_(std::move(sizes)) {
  for (const int64_t size : sizes_) {
    offsets_.push_back(whole_pages(total_bytes_ + kGuardBytes));
    total_bytes_ = offsets_.back() + size + kGuardBytes;
  }
}

void GuardedBuffers::allocate() {
  memory_ = HostMemory(total_bytes_);
  for (size_t buffer = 0; buffer < sizes_.size(); ++buffer) {
    for (const bool before : {true, false}) std::memcpy(guard(buffer, before).data(), kPattern.data(), kGuardBytes);
  }
}

std::optional<GuardedBuffers::Breach> GuardedBuffers::find_breach() const {
  for (size_t buffer = 0; buffer < sizes_.size(); ++buffer) {
    for (const bool before : {true, false}) {
      if (std::memcmp(guard(buffer, before).data(), kPattern.data(), kGuardBytes) != 0) return Breach{buffer, before};
    }
  }
  return std::nullopt;
}

std::span<std::byte> GuardedBuffers::guard(size_t buffer, bool before) const {
  return memory_.bytes().subspan(offsets_[buffer] + (before ? -kGuardBytes : sizes_[buffer]), kGuardBytes);
}

}  // namespace tbench::user
