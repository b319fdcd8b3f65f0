#include "backends/host_memory.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"

namespace tbench {

HostMemory::HostMemory(int64_t bytes) {
  constexpr int64_t kHugePage = 2 << 20;
  constexpr int64_t kPage = 4096;
  const int64_t whole_pages = (bytes + kHugePage - 1) / kHugePage * kHugePage;
  size_t size = whole_pages + kHugePage;  // room to align
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw Error("cannot allocate {} bytes: {}", bytes, std::strerror(errno));
  mapping_ = {start, [size](void* mapping) { munmap(mapping, size); }};
  bytes_ = {static_cast<std::byte*>(std::align(kHugePage, whole_pages, start, size)), static_cast<size_t>(bytes)};
  madvise(data(), whole_pages, MADV_HUGEPAGE);  // only a wish: it fails where the kernel has none

  // The team touches the pages, which spreads them over its NUMA nodes.
#pragma omp parallel for schedule(static)
  for (int64_t offset = 0; offset < bytes; offset += kPage) bytes_[offset] = std::byte{0};
}

}  // namespace tbench
