#pragma once

// A session has threads of its own, and the worker has OpenMP's, which probe the machine between slices. Both kinds
// spin while they wait for work, and both are pinned to the case's CPUs. So they take turns, and the others sleep.

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <csignal>
#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "backends/onnxruntime/runtime.hpp"
#include "base/descriptor.hpp"

namespace tbench::onnxruntime {

/// It must outlive the session, which must be made, used and released inside `take_turn`.
class PoolThreads {
 public:
  /// For the threads of OpenMP's team.
  PoolThreads();
  PoolThreads(const PoolThreads&) = delete;
  PoolThreads& operator=(const PoolThreads&) = delete;

  /// Has the session start its threads here, each pinned like one of the team's.
  void adopt(const Runtime& runtime, OrtSessionOptions* options);

  /// Calls `work` on this thread while the rest of the team sleeps. At any other time the session's threads sleep.
  void take_turn(const std::function<void()>& work);

  /// The longest that one of them had to wait for its CPU, in the turns since the last call. Nothing if there are none.
  std::optional<double> take_lost_seconds();

 private:
  struct Thread {
    PoolThreads* pool;
    OrtThreadWorkerFn work;
    void* argument;
    cpu_set_t cpus;
    pthread_t handle{};
    std::atomic<bool> has_started = false;
    Descriptor statistics;
    double lost = 0;
  };

  static OrtCustomThreadHandle start_thread(void* pool, OrtThreadWorkerFn work, void* argument);
  static void join_thread(OrtCustomThreadHandle handle);
  static void sleep_until_next_turn(int signal, siginfo_t* info, void* context);
  void wake();
  void put_to_sleep();

  /// Of each thread of the team.
  std::vector<cpu_set_t> places_;
  std::list<Thread> threads_;
  std::atomic<int> has_turn_ = 1;
  std::atomic<size_t> arrived_ = 0;
  std::atomic<size_t> asleep_ = 0;
};

}  // namespace tbench::onnxruntime
