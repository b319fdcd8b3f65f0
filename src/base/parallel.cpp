#include "base/parallel.hpp"

#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <exception>

namespace tbench {

int team_size() { return omp_in_parallel() != 0 ? 1 : omp_get_max_threads(); }

int team_member() { return omp_get_thread_num(); }

void in_parallel(int64_t count, double cost, const std::function<void(int64_t, int64_t)>& work) {
  const int64_t ranges = cost < kWorthSharing ? 1 : std::min<int64_t>(count, team_size());
  if (ranges <= 1) return work(0, count);
  std::vector<std::exception_ptr> failures(ranges);
  // Always the whole team: OpenMP ends the threads that a smaller one leaves out, and their pinning with them.
#pragma omp parallel for schedule(static, 1)
  for (int64_t range = 0; range < ranges; ++range) {
    try {
      work(count * range / ranges, count * (range + 1) / ranges);
    } catch (...) {
      failures[range] = std::current_exception();
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void copy_in_parallel(void* to, const void* from, int64_t bytes) {
  constexpr double kBytesInOperation = 16;
  in_parallel(bytes, bytes / kBytesInOperation, [=](int64_t first, int64_t end) {
    std::memcpy(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first, end - first);
  });
}

std::shared_ptr<std::byte[]> untouched_bytes(int64_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  auto memory = std::make_unique_for_overwrite<std::byte[]>(bytes);
  void* start = memory.get();
  size_t size = bytes;
  if (size >= 4 * kHugePage && std::align(kHugePage, kHugePage, start, size) != nullptr)
    madvise(start, size / kHugePage * kHugePage, MADV_HUGEPAGE);  // only a wish
  return memory;
}

}  // namespace tbench
