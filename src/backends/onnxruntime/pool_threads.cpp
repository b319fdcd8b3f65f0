#include "backends/onnxruntime/pool_threads.hpp"

#include <linux/futex.h>
#include <omp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <exception>
#include <latch>
#include <thread>

#include "machine/queue_time.hpp"

namespace tbench::onnxruntime {
namespace {

int sleep_signal() { return SIGRTMIN + 4; }

void yield_until(auto&& holds) {
  while (!holds()) std::this_thread::yield();
}

}  // namespace

PoolThreads::PoolThreads() : places_(omp_get_max_threads()) {
#pragma omp parallel num_threads(places_.size())
  pthread_getaffinity_np(pthread_self(), sizeof(cpu_set_t), &places_[omp_get_thread_num()]);
  struct sigaction action{};
  action.sa_sigaction = sleep_until_next_turn;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(sleep_signal(), &action, nullptr);
}

void PoolThreads::adopt(const Runtime& runtime, OrtSessionOptions* options) {
  runtime.check(runtime->SessionOptionsSetCustomCreateThreadFn(options, start_thread));
  runtime.check(runtime->SessionOptionsSetCustomThreadCreationOptions(options, this));
  runtime.check(runtime->SessionOptionsSetCustomJoinThreadFn(options, join_thread));
}

OrtCustomThreadHandle PoolThreads::start_thread(void* pool, OrtThreadWorkerFn work, void* argument) {
  auto& self = *static_cast<PoolThreads*>(pool);
  const size_t place = (self.threads_.size() + 1) % self.places_.size();  // the caller is the team's first
  Thread& thread = self.threads_.emplace_back(&self, work, argument, self.places_[place]);
  const auto body = [](void* own) -> void* {
    Thread& started = *static_cast<Thread*>(own);
    pthread_setaffinity_np(pthread_self(), sizeof(cpu_set_t), &started.cpus);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, sleep_signal());
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    started.statistics = scheduler_statistics_of_this_thread();
    started.has_started = true;
    started.work(started.argument);
    return nullptr;
  };
  if (pthread_create(&thread.handle, nullptr, body, &thread) != 0) {
    self.threads_.pop_back();
    return nullptr;
  }
  yield_until([&] { return thread.has_started.load(); });
  return reinterpret_cast<OrtCustomThreadHandle>(&thread);
}

void PoolThreads::join_thread(OrtCustomThreadHandle handle) {
  const auto* thread = reinterpret_cast<const Thread*>(handle);
  pthread_join(thread->handle, nullptr);
  thread->pool->threads_.remove_if([&](const Thread& other) { return &other == thread; });
}

/// The runtime cannot be told to stop its spinning threads, short of an option that would slow each call down. A signal
/// stops them where they are, and they go on from there as in a bare loop.
void PoolThreads::sleep_until_next_turn(int /*signal*/, siginfo_t* info, void* /*context*/) {
  // In case it was stopped with a lock that another thread needs, such as the allocator's.
  constexpr timespec kLongestSleep{.tv_sec = 30};
  const int interrupted_errno = errno;
  auto& self = *static_cast<PoolThreads*>(info->si_value.sival_ptr);
  ++self.asleep_;
  ++self.arrived_;
  while (self.has_turn_ == 0) {
    if (syscall(SYS_futex, &self.has_turn_, FUTEX_WAIT_PRIVATE, 0, &kLongestSleep) != 0 && errno == ETIMEDOUT) break;
  }
  --self.asleep_;
  errno = interrupted_errno;
}

void PoolThreads::wake() {
  has_turn_ = 1;
  syscall(SYS_futex, &has_turn_, FUTEX_WAKE_PRIVATE, INT32_MAX);
  yield_until([&] { return asleep_ == 0; });
  for (Thread& thread : threads_) thread.lost -= seconds_queued(thread.statistics);
}

void PoolThreads::put_to_sleep() {
  for (Thread& thread : threads_) thread.lost += seconds_queued(thread.statistics);
  has_turn_ = 0;
  arrived_ = 0;
  size_t signalled = 0;
  for (const Thread& thread : threads_)
    signalled += pthread_sigqueue(thread.handle, sleep_signal(), {.sival_ptr = this}) == 0;
  yield_until([&] { return arrived_ == signalled; });
}

void PoolThreads::take_turn(const std::function<void()>& work) {
  if (places_.size() == 1 && threads_.empty()) return work();
  std::latch done(1);
  std::atomic<int> waiting = 1;
  std::exception_ptr failure;
#pragma omp parallel num_threads(places_.size())
  if (omp_get_thread_num() == 0) {
    yield_until([&] { return waiting == omp_get_num_threads(); });
    wake();
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    put_to_sleep();
    done.count_down();
  } else {
    ++waiting;
    done.wait();
  }
  if (failure) std::rethrow_exception(failure);
}

std::optional<double> PoolThreads::take_lost_seconds() {
  std::optional<double> longest;
  for (Thread& thread : threads_) longest = std::max(longest.value_or(0), std::exchange(thread.lost, 0));
  return longest;
}

}  // namespace tbench::onnxruntime
