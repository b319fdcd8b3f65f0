#include "machine/cache_flush.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <sstream>

#include "base/files.hpp"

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

/// Touching a page that is absent would bring it in.
void flush_present_pages(std::byte* start, size_t size) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  std::array<unsigned char, 4096> present{};
  for (size_t done = 0; done < size; done += present.size() * page) {
    const size_t pages = std::min(present.size(), (size - done) / page);
    if (mincore(start + done, pages * page, present.data()) != 0) continue;
    for (size_t first = 0, end = 0; first < pages; first = end + 1) {
      end = first;
      while (end < pages && (present[end] & 1) != 0) ++end;
      flush_from_caches({start + done + first * page, (end - first) * page});
    }
  }
}

}  // namespace

void flush_process_from_caches(std::span<const std::filesystem::path> files) {
  constexpr size_t kOnlyReserved = size_t{1} << 40;  // as by a sanitizer
  std::istringstream mappings(read_file("/proc/self/maps"));
  void* start = nullptr;
  void* end = nullptr;
  char dash = 0;
  for (std::string access, unused, path; mappings >> start >> dash >> end >> access >> unused >> unused >> unused;) {
    std::getline(mappings, path);
    path.erase(0, path.find_first_not_of(' '));
    const size_t size = static_cast<std::byte*>(end) - static_cast<std::byte*>(start);
    const bool is_wanted = path.starts_with('/') ? is_among(path, files) : access.starts_with("rw");
    if (is_wanted && size < kOnlyReserved) flush_present_pages(static_cast<std::byte*>(start), size);
  }
}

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
