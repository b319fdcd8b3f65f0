#include "backends/cuda/module/timer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

#include "base/error.hpp"

namespace tbench::cuda {
namespace {

/// About 50 µs: time enough for the host to launch the first of the work.
constexpr int64_t kDelayCycles = 100'000;
/// A call of cuDNN or cuBLASLt costs the host far more than a launch: it builds descriptors and checks them.
constexpr int64_t kDelaysForCall = 3;
/// Launching a graph costs as much as a few short kernels, so short iterations share one.
constexpr int64_t kCallsInReplay = 128;
constexpr int kTrials = 5;
/// A candidate that takes this many times as long as the best gets no more trials.
constexpr double kHopeless = 2;
/// Seconds; a few ticks of the events' clock.
constexpr double kLeastOverhang = 2e-6;

double seconds_between(const Event& start, const Event& stop) {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "cudaEventElapsedTime");
  return milliseconds / 1e3;
}

}  // namespace

// A kernel that waited for a word from the host would hide more, but it deadlocks with any call that synchronises.
Timer::Timer(Device& device)
    : device_(device),
      delay_(device.kernels.add({"delay",
                                 "const long long start = clock64();\nwhile (clock64() - start < count) continue;\n",
                                 kDelayCycles})) {}

double Timer::time(const Work& enqueue) {
  if (!start_) {
    start_ = make_event();
    stop_ = make_event();
  }
  cudaStream_t stream = device_.stream.get();
  // On an idle GPU the start would be stamped at once, and the host's time to launch the work would be counted.
  delay_->enqueue({stream});
  check(cudaEventRecord(start_.get(), stream), "cudaEventRecord");
  if (all_streams_) all_streams_->hold_until(start_.get());
  enqueue();
  if (all_streams_) all_streams_->join_into(stream);
  check(cudaEventRecord(stop_.get(), stream), "cudaEventRecord");
  wait();
  return seconds_between(start_, stop_);
}

bool Timer::leaves_work_elsewhere(const Work& enqueue) {
  const Event own_end = make_event();
  const auto overhang_of = [&](const Work& work) {
    time_calls(2, [&] {
      work();
      check(cudaEventRecord(own_end.get(), device_.stream.get()), "cudaEventRecord");
    });
    return seconds_between(own_end, stop_);
  };
  return overhang_of(enqueue) > overhang_of([] {}) + kLeastOverhang;
}

double Timer::time_calls(int64_t calls, const Work& enqueue) {
  for (int64_t delays = 1; delays < calls * kDelaysForCall; ++delays) delay_->enqueue({device_.stream.get()});
  return time(enqueue);
}

void Timer::check_ranks() {
  try {
    device_.communicator.check_health();
  } catch (const Error&) {
    replays_.clear();
    device_.communicator.abort();
    throw;
  }
}

void Timer::wait() {
  cudaError_t status = cudaEventQuery(stop_.get());
  for (; status == cudaErrorNotReady; status = cudaEventQuery(stop_.get())) {
    check_ranks();
    std::this_thread::yield();
  }
  check(status, "a kernel on the GPU");
}

Timer::Work Timer::replay(int64_t iterations, int64_t calls, const Work& iteration) {
  cudaStream_t stream = device_.stream.get();
  const auto replay_of = [&](int64_t count) -> cudaGraphExec_t {
    if (count == 0) return nullptr;
    Replay& replay = replays_[count];
    if (!replay) {
      replay = capture(stream, [&] {
        for (int64_t done = 0; done < count; ++done) iteration();
      });
    }
    return replay.get();
  };
  const int64_t batch = std::max<int64_t>(1, kCallsInReplay / std::max<int64_t>(1, calls));
  const int64_t batches = iterations / batch;
  return [=, whole = replay_of(batches > 0 ? batch : 0), rest = replay_of(iterations % batch)] {
    for (int64_t done = 0; done < batches; ++done) check(cudaGraphLaunch(whole, stream), "cudaGraphLaunch");
    if (rest != nullptr) check(cudaGraphLaunch(rest, stream), "cudaGraphLaunch");
  };
}

std::vector<size_t> Timer::race(size_t count, const std::function<void(size_t)>& enqueue) {
  if (count == 1) return {0};
  std::vector<double> best(count, INFINITY);
  std::vector<bool> running(count, true);
  // In turns, so that a clock that is still rising favours none. The first turn loads the kernels, and does not count.
  for (int trial = 0; trial <= kTrials; ++trial) {
    for (size_t index = 0; index < count; ++index) {
      if (!running[index]) continue;
      try {
        const double seconds = time_calls(1, [&] { enqueue(index); });
        if (trial > 0) best[index] = std::min(best[index], seconds);
        running[index] = trial < 2 || best[index] < kHopeless * std::ranges::min(best);
      } catch (const Error&) {
        // A library may refuse at launch what it had planned. A fault on the GPU, though, ends the process's use of it.
        check(cudaStreamSynchronize(device_.stream.get()), "a kernel that was being tuned");
        running[index] = false;
        best[index] = INFINITY;
      }
    }
  }
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) { return best[index]; });
  while (order.size() > 1 && std::isinf(best[order.back()])) order.pop_back();
  return order;
}

}  // namespace tbench::cuda
