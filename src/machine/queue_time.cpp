#include "machine/queue_time.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace tbench {

Descriptor scheduler_statistics_of_this_thread() {
  return Descriptor(open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC));
}

double seconds_queued(const Descriptor& statistics) {
  std::array<char, 96> text{};  // nanoseconds running, nanoseconds queued, turns
  if (pread(statistics.get(), text.data(), text.size() - 1, 0) <= 0) return 0;
  char* rest = nullptr;
  std::strtoull(text.data(), &rest, 10);
  return static_cast<double>(std::strtoull(rest, nullptr, 10)) * 1e-9;
}

}  // namespace tbench
