#include "backends/python/other_threads.hpp"

#include <filesystem>
#include <string>

namespace tbench::python {

void OtherThreads::follow_this_one() {
  Mask own{};
  if (sched_getaffinity(0, sizeof own, own.data()) != 0 || CPU_EQUAL_S(sizeof own, own.data(), followed_.data()))
    return;
  followed_ = own;
  std::error_code ignored;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    const pid_t thread = std::stoi(task.path().filename());
    Mask theirs{};
    Mask shared{};
    if (sched_getaffinity(thread, sizeof theirs, theirs.data()) != 0) continue;  // it has ended
    CPU_AND_S(sizeof own, shared.data(), own.data(), theirs.data());
    // OpenMP's team is already pinned, each thread to one of these CPUs.
    if (!CPU_EQUAL_S(sizeof own, shared.data(), theirs.data())) sched_setaffinity(thread, sizeof own, own.data());
  }
}

}  // namespace tbench::python
