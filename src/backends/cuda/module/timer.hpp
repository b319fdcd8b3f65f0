#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backends/cuda/nvidia/all_streams.hpp"
#include "backends/cuda/nvidia/device.hpp"

namespace tbench::cuda {

/// Times work on a case's stream by the GPU's own clock.
class Timer {
 public:
  using Work = std::function<void()>;

  /// Adds a kernel of its own, so make it before the device's kernels are compiled.
  explicit Timer(Device& device);

  /// From now on, work on any stream is timed: none starts before the clock does, which stops after the last.
  AllStreams& time_all_streams() { return all_streams_.emplace(); }
  /// After that: whether `enqueue` leaves work running that the case's stream does not wait for.
  bool leaves_work_elsewhere(const Work& enqueue);

  /// The seconds between the start and the end of what `enqueue` launches.
  double time(const Work& enqueue);
  /// The same for that many calls that are made one by one. The GPU is held back until the host has made them.
  double time_calls(int64_t calls, const Work& enqueue);

  /// Records `iteration` as CUDA graphs for that many iterations, and gives the work that launches them.
  /// `calls` is how many launches and library calls one iteration has.
  Work replay(int64_t iterations, int64_t calls, const Work& iteration);

  /// For when the calls have changed.
  void forget_replays() { replays_.clear(); }

  /// See Race.
  std::vector<size_t> race(size_t count, const std::function<void(size_t)>& enqueue);

 private:
  void wait();
  void check_ranks();

  Device& device_;
  std::unique_ptr<Call> delay_;
  Event start_, stop_;
  std::optional<AllStreams> all_streams_;
  std::map<int64_t, Replay> replays_;  ///< by their iterations
};

}  // namespace tbench::cuda
