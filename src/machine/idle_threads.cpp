#include "machine/idle_threads.hpp"

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

namespace tbench {
namespace {

/// LLVM's and Intel's OpenMP, which a framework may bring, spin for 200 ms. GNU's lacks these calls, and spins for few.
class SpinTime {
 public:
  bool can_be_set() const { return get_ != nullptr && set_ != nullptr; }
  int milliseconds() const { return get_(); }
  /// The threads learn of it in the next parallel region.
  void set(int milliseconds) const { set_(milliseconds); }

 private:
  int (*get_)() = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "kmp_get_blocktime"));
  void (*set_)(int) = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "kmp_set_blocktime"));
};

/// Gives the CPU-time clock of each of its threads, the caller's first.
std::vector<clockid_t> send_team_to_sleep(const SpinTime& spin) {
  std::vector<clockid_t> clocks(omp_get_max_threads());
  const int usual = spin.milliseconds();
  spin.set(0);
#pragma omp parallel
  pthread_getcpuclockid(pthread_self(), &clocks[omp_get_thread_num()]);
  spin.set(usual);
  return clocks;
}

int64_t nanoseconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// By their states, since a thread that waits for a CPU uses no time.
bool other_thread_runs() {
  std::error_code ignored;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    if (task.path().filename() == std::to_string(syscall(SYS_gettid))) continue;
    std::string line;
    std::getline(std::ifstream(task.path() / "stat"), line);
    const size_t name_end = line.rfind(") ");
    if (name_end != std::string::npos && (line[name_end + 2] == 'R' || line[name_end + 2] == 'D')) return true;
  }
  return false;
}

/// A busy thread also sleeps now and then, as on a lock, so one look is not enough.
bool fall_asleep_within(int milliseconds) {
  constexpr int kQuietLooks = 3;
  for (int waited = 0, quiet = 0; waited <= milliseconds; ++waited) {
    quiet = other_thread_runs() ? 0 : quiet + 1;
    if (quiet == kQuietLooks) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

}  // namespace

bool let_threads_fall_asleep() {
  if (const SpinTime spin; spin.can_be_set()) send_team_to_sleep(spin);
  if (fall_asleep_within(40)) return true;
  omp_pause_resource_all(omp_pause_soft);  // under OMP_WAIT_POLICY=active they spin until they are ended
  return fall_asleep_within(460);
}

void still_team_unless_used_by(const std::function<void()>& work) {
  const SpinTime spin;
  if (!spin.can_be_set() || omp_get_max_threads() == 1) return work();
  const clockid_t second_thread = send_team_to_sleep(spin)[1];
  const bool is_asleep = fall_asleep_within(40);
  const int64_t before = nanoseconds_on(second_thread);
  work();
  if (is_asleep && nanoseconds_on(second_thread) == before) spin.set(0);
}

}  // namespace tbench
