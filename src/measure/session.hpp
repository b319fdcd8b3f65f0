#pragma once

#include <optional>
#include <span>
#include <vector>

#include "measure/batcher.hpp"
#include "measure/measure.hpp"
#include "measure/noise/machine_history.hpp"
#include "measure/outcome.hpp"
#include "measure/quiet_sampler.hpp"

namespace tbench {

/// One variant's turn in a race.
struct Round {
  double value = 0;       ///< microseconds an iteration
  double iterations = 0;  ///< those that it is the mean of
  bool disturbed = false;
  /// Only after each whole plan of rounds: whether the kernel's slow calls have yet to be seen often enough.
  bool wants_more = false;

  static void fields(auto& self, auto&& field) {
    field("value", self.value);
    field("iterations", self.iterations);
    field("disturbed", self.disturbed);
    field("wants_more", self.wants_more);
  }
};

/// The timing of one case, from its warm-up to its Timing. It reads no clock and no file itself, so that scripted
/// times and witnesses drive every decision. Nothing in it knows the case's thresholds.
class Session {
 public:
  /// Warms up. The three references must outlive it.
  Session(Runnable& runnable, TimingOptions options, Witness& witness, MachineHistory& history);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Takes the repeats one after the other.
  Timing take_repeats();

  /// Takes one of `planned` rounds, which divide the schedule's time between them. More may follow the planned ones.
  Round take_round(int64_t planned);
  /// Makes the repeats from the rounds of these numbers, in their order. There must be a round for each.
  Timing end_rounds(std::span<const size_t> counted);

  /// The microseconds of each segment of an iteration. The method must be `quiet`.
  std::vector<double> take_profile();

 private:
  TimedStretch take(const Quota& quota, int64_t to_follow);
  TimedStretch take_plain(const Quota& quota);
  /// One that the schedule did not ask for, so that all of its time is spent from the patience.
  TimedStretch take_extra(const Quota& quota);
  double seconds_so_far() const;
  /// Seconds on the wall clock for each second that counted.
  double cost_so_far() const;

  void sample_on(Quota& quota);
  void retake_while_unsteady(const Quota& quota);
  void share_out_quiet_slices();
  void take_latency_samples();

  const QuietLevel* level() const { return watch_ ? &watch_->standard.level : nullptr; }
  std::vector<Outcome> outcomes() const;
  Timing conclude(std::span<const Outcome> outcomes);

  Runnable& runnable_;
  TimingOptions options_;
  Witness& witness_;
  MachineHistory& history_;
  Batcher batcher_;
  Latencies latencies_;
  std::optional<SliceWatch> watch_;
  std::optional<QuietSampler> quiet_;
  std::vector<TimedStretch> stretches_;
  /// What was timed for none of the stretches.
  std::vector<Slice> spare_;
};

}  // namespace tbench
