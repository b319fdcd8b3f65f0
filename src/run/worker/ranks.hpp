#pragma once

// A worker as one of several ranks.

#include <memory>
#include <vector>

#include "measure/runnable.hpp"
#include "run/mpi/job.hpp"
#include "run/process/waiting.hpp"

namespace tbench {

/// Loads the MPI module, and joins the job that `mpiexec` started. Throws an Error.
std::unique_ptr<Job> join_job();

/// Counts the time spent in `sum`. Much of it is waiting for the slowest rank, and would make all ranks look alike.
class TimedRanks final : public Ranks {
 public:
  explicit TimedRanks(Ranks& ranks) : ranks_(ranks) {}

  int rank() const override { return ranks_.rank(); }
  int size() const override { return ranks_.size(); }
  int local_rank() const override { return ranks_.local_rank(); }
  void gather(std::span<const std::byte> mine, std::span<std::byte> all) override { ranks_.gather(mine, all); }
  void sum(std::span<const float> values, std::span<float> sums) override;

  Seconds time_in_sums() const { return time_in_sums_; }

 private:
  Ranks& ranks_;
  Seconds time_in_sums_{0};
};

/// Runs on all ranks at once, and gives each the time of the slowest, so that all of them decide alike.
class Lockstep final : public Runnable {
 public:
  /// `sums_are_the_work` is for an `allreduce`, which has no time of its own beside them.
  Lockstep(Runnable& own, TimedRanks& ranks, bool sums_are_the_work)
      : own_(own), ranks_(ranks), sums_are_the_work_(sums_are_the_work) {}

  double run(int64_t iterations) override;
  void begin_repeat() override;
  void end_repeats() override { in_repeat_ = false; }
  std::vector<std::span<const std::byte>> host_memory() const override { return own_.host_memory(); }
  std::optional<double> take_lost_seconds() override { return own_.take_lost_seconds(); }
  bool runs_on_host() const override { return own_.runs_on_host(); }

  /// For each repeat: the microseconds of an iteration on this rank, without the time in sums.
  std::vector<double> own_values() const;

 private:
  struct Repeat {
    double seconds = 0;
    int64_t iterations = 0;
  };

  double largest(double mine);

  Runnable& own_;
  TimedRanks& ranks_;
  bool sums_are_the_work_;
  std::vector<Repeat> repeats_;
  bool in_repeat_ = false;
};

}  // namespace tbench
