#include "backends/user/kernel_memory.hpp"

#include <sys/mman.h>

#include <catch2/catch_test_macros.hpp>
#include <vector>

namespace tbench::user {
namespace {

bool reaches(KernelMemory& memory, const void* address) {
  bool found = false;
  memory.for_each_range([&](std::span<const std::byte> range) {
    found |= address >= range.data() && address < range.data() + range.size();
  });
  return found;
}

TEST_CASE("`cache: cold` reaches any memory that a kernel has filled, and makes none") {
  KernelMemory memory;
  const std::vector<float> small(100, 1);
  const std::vector<float> large(10'000'000, 1);
  for (const float* packed : {&small.back(), &large.front(), &large.back()}) CHECK(reaches(memory, packed));

  constexpr size_t kBytes = 64 << 20;
  for (const int sharing : {MAP_PRIVATE, MAP_SHARED}) {
    auto* mapped = static_cast<char*>(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0));
    mapped[kBytes / 2] = 1;
    mprotect(mapped, kBytes, PROT_READ);
    CHECK(reaches(memory, mapped + kBytes / 2));
    CHECK_FALSE(reaches(memory, mapped + kBytes / 4));
    munmap(mapped, kBytes);
  }
  CHECK_FALSE(reaches(memory, __builtin_frame_address(0)));
}

}  // namespace
}  // namespace tbench::user
