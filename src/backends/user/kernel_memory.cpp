#include "backends/user/kernel_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <ranges>

#include "base/descriptor.hpp"
#include "base/error.hpp"

namespace tbench::user {
namespace {

/// Anything larger is address space in reserve, such as a sanitiser's shadow, and takes minutes to look through.
constexpr uintptr_t kLargestMapping = uintptr_t{1} << 38;

struct Mapping {
  uintptr_t start = 0;
  uintptr_t end = 0;
  std::string_view permissions;
  std::string_view name;  ///< empty for anonymous memory
};

/// Each line reads "start-end rwxp offset device inode name".
void for_each_mapping(std::string_view text, auto visit) {
  for (const auto range : std::views::split(text, '\n')) {
    const std::string_view line(range.begin(), range.end());
    if (line.empty()) continue;
    Mapping mapping{.permissions = line.substr(line.find(' ') + 1, 4),
                    .name = line.substr(std::min(line.find_first_of("/["), line.size()))};
    const char* dash = std::from_chars(line.data(), line.data() + line.size(), mapping.start, 16).ptr;
    std::from_chars(dash + 1, line.data() + line.size(), mapping.end, 16);
    visit(mapping);
  }
}

bool can_hold_weights(const Mapping& mapping) {
  const std::string_view name = mapping.name;
  if (mapping.permissions[0] != 'r' || mapping.end - mapping.start > kLargestMapping) return false;
  if (mapping.permissions[2] == 'x' && mapping.permissions[1] != 'w') return false;
  if (name.starts_with("/dev/")) return name.starts_with("/dev/zero") || name.starts_with("/dev/shm/");
  return !name.starts_with('[') || name == "[heap]" || name.starts_with("[anon");
}

/// Flushing a page that was never touched would make it.
void visit_resident_pages(const Mapping& mapping, const KernelMemory::Visitor& visit) {
  static const uintptr_t page = sysconf(_SC_PAGESIZE);
  std::array<unsigned char, 4096> resident{};
  for (uintptr_t at = mapping.start; at < mapping.end; at += resident.size() * page) {
    auto* start = reinterpret_cast<std::byte*>(at);  // NOLINT(performance-no-int-to-ptr)
    const size_t pages = std::min<size_t>(resident.size(), (mapping.end - at) / page);
    if (mincore(start, pages * page, resident.data()) != 0) {
      if (errno == ENOMEM) continue;  // another thread has unmapped it
      throw Error("`cache: cold` cannot find the kernel's memory: {}", std::strerror(errno));
    }
    for (size_t first = 0, end = 0; first < pages; first = end + 1) {
      for (end = first; end < pages && (resident[end] & 1) != 0;) ++end;
      if (end > first) visit({start + first * page, (end - first) * page});
    }
  }
}

}  // namespace

KernelMemory::KernelMemory(Spares spares) {
  read_mappings();
  for_each_mapping(mappings_, [&](const Mapping& mapping) {
    if (spares == Spares::libraries && mapping.permissions[2] != 'x') return;
    if (mapping.name.starts_with('/') && !mapping.name.ends_with("(deleted)")) own_files_.emplace(mapping.name);
  });
}

void KernelMemory::for_each_range(const Visitor& visit) {
  for (size_t room = 0; room != mappings_.capacity();) {
    room = mappings_.capacity();
    read_mappings();
  }
  if (mappings_.empty()) throw Error("`cache: cold` cannot find the kernel's memory without /proc/self/maps");
  for_each_mapping(mappings_, [&](const Mapping& mapping) {
    if (can_hold_weights(mapping) && !own_files_.contains(mapping.name)) visit_resident_pages(mapping, visit);
  });
}

void KernelMemory::read_mappings() {
  mappings_.clear();
  const Descriptor file(open("/proc/self/maps", O_RDONLY | O_CLOEXEC));
  while (file.is_open() && read_some(file.get(), mappings_)) continue;
}

}  // namespace tbench::user
