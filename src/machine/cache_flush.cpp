#include "machine/cache_flush.hpp"

#include <cstdint>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace tbench {
namespace {

/// No CPU that tbench runs on has shorter lines.
constexpr uintptr_t kLineBytes = 64;

void for_each_line(std::span<const std::byte> memory, auto flush) {
  const auto start = reinterpret_cast<uintptr_t>(memory.data());
  for (uintptr_t line = start / kLineBytes * kLineBytes; line < start + memory.size(); line += kLineBytes) flush(line);
}

#if defined(__x86_64__)
/// `clflush` waits for each line in turn, which takes many times as long.
bool has_clflushopt() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ebx & bit_CLFLUSHOPT) != 0;
}
#endif

}  // namespace

void flush_from_caches(std::span<const std::byte> memory) {
  if (memory.empty()) return;
#if defined(__x86_64__)
  static const bool overlapping = has_clflushopt();
  if (overlapping) {
    for_each_line(memory, [](uintptr_t line) { asm volatile("clflushopt (%0)" : : "r"(line) : "memory"); });
  } else {
    for_each_line(memory, [](uintptr_t line) { asm volatile("clflush (%0)" : : "r"(line) : "memory"); });
  }
  asm volatile("mfence" : : : "memory");
#elif defined(__aarch64__)
  for_each_line(memory, [](uintptr_t line) { asm volatile("dc civac, %0" : : "r"(line) : "memory"); });
  asm volatile("dsb ish" : : : "memory");
#else
#error "tbench runs on x86-64 and AArch64"
#endif
}

}  // namespace tbench
